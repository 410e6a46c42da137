// Random access to the records of one uncompressed file. Any thread may use it.
//
// A file stays open once it has been used, as long as the process is within its allowance of
// mappings and descriptors. Beyond that it is opened for each read. Nothing is ever evicted: under
// a shuffle no file is likelier to be next than another.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/not_copyable.h"
#include "record/file_index.h"

namespace feedline {

struct RecordRequest {
  int64_t record = 0;
  // The answer: where it lies and the sealed record (see frame.h), or why it cannot be had.
  int64_t offset = -1;
  std::string_view sealed;
  std::shared_ptr<const Error> error;
};

class IndexedFile : NotCopyable {
 public:
  // The file and its index, where both are in the address space.
  struct Addresses {
    const char* data = nullptr;
    const char* index = nullptr;
  };

  IndexedFile(IndexedPath file, FileIndex index);
  ~IndexedFile();

  const std::string& path() const { return file_.path; }
  const IndexHeader& header() const { return header_; }
  // That of the index as it was given (see FileIndex).
  const std::vector<Error>& damage() const;
  // Null before the first read. They last as long as this object does.
  const Addresses* addresses() const { return addresses_.load(std::memory_order_acquire); }

  // Answers requests for ascending records. The bytes last as long as both this and `arena` do.
  // An index that turns out to be wrong is made anew, once.
  void read(std::span<RecordRequest* const> requests, Arena& arena) const;

 private:
  struct Edition;
  struct Opened;

  // Leaves in `requests` those that the index leads to no frame for.
  void read_with(Edition& edition, std::vector<RecordRequest*>& requests, Arena& arena) const;
  const Opened* keep_open(Edition& edition) const;
  Opened open(const Edition& edition, bool map) const;
  Edition& repair() const;

  mutable std::atomic<const Addresses*> addresses_{nullptr};
  IndexHeader header_;
  IndexedPath file_;
  std::unique_ptr<Edition> first_;
  mutable std::atomic<Edition*> repaired_{nullptr};
};

}  // namespace feedline
