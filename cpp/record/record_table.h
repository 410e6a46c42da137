// The records of many indexed files, numbered from 0 on. Any thread may use it.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "record/indexed_file.h"

namespace feedline {

class RecordTable {
 public:
  struct Found {
    std::vector<RecordRequest> records;
    std::vector<size_t> files;  // Of each record.
    Owner copies;               // The bytes last as long as both this and the table do.
  };

  // Only before the table is shared.
  void add(IndexedPath file, FileIndex index);

  const std::deque<IndexedFile>& files() const { return files_; }
  int64_t size() const { return starts_.back(); }

  // Checks each length's checksum, and no payload's.
  Found read(std::span<const int64_t> positions) const;

 private:
  size_t file_at(int64_t position) const;
  // Gives the numbers of the records that are left to read.
  std::vector<size_t> read_mapped(Found& found) const;
  // Each list has the requests for one file.
  Owner read_files(const Found& found, const std::vector<std::vector<RecordRequest*>>& lists) const;

  std::deque<IndexedFile> files_;
  bool has_hosted_ = false;  // Then reads are mostly waits, which can overlap.
  std::vector<const IndexedFile*> by_number_;
  std::vector<int64_t> starts_ = {0};
  // The last read had to wait for the disk.
  mutable std::atomic<bool> cold_{true};
};

}  // namespace feedline
