// Reads the records of one file after another, whose names it takes from a queue. Any thread may
// call it. What it gives are copies, so a file may change while they wait in a queue.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "base/fork.h"
#include "base/not_copyable.h"
#include "pipeline/apply.h"
#include "session/queue.h"

namespace feedline {

class Reader final : public Object, NotCopyable {
 public:
  // Takes "watch", "open" (a function from a name to a dataset of records) and "key": what follows
  // the name in a record's key, which is "offset", "index", "line" or "".
  explicit Reader(const Attr& attrs);
  ~Reader() override;

  // The keys and the values of 1 to `most` records: fewer only before an error or a file's end.
  // The keys are empty unless they are asked for.
  Block read(Queue& names, int64_t most, bool with_keys);
  // Lets go of the open file, and counts from zero again.
  void reset();

  int64_t records_read() const { return records_read_; }
  int64_t files_read() const { return files_read_; }

 private:
  class OpenFile;

  std::unique_lock<std::timed_mutex> take_turn();
  Column keys_of_records(const Block& records) const;

  const ElementFunction open_;
  const std::string key_;
  const Watch watch_;
  const ProcessMark process_;

  std::timed_mutex mutex_;
  std::unique_ptr<OpenFile> file_;
  std::atomic<int64_t> records_read_{0};
  std::atomic<int64_t> files_read_{0};
};

}  // namespace feedline
