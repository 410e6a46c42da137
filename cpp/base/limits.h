// Sizes that users can set for the whole process. Any thread may use them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "base/not_copyable.h"

namespace feedline {

class Limit {
 public:
  constexpr Limit(std::string_view name, uint64_t (*find_default)())
      : name_(name), find_default_(find_default) {}

  std::string_view name() const { return name_; }
  uint64_t get() const;
  // Zero restores the default.
  void set(uint64_t value) { value_ = value; }
  // Ends a sentence that gave a size over the limit, and says how to raise that.
  std::string advice() const;

 private:
  std::string_view name_;
  uint64_t (*find_default_)();
  mutable std::atomic<uint64_t> value_{0};
};

// An image's. The others are in bytes.
extern Limit max_pixels;
extern Limit max_record_size;
extern Limit max_padded_size;
// For all that is read ahead or prefetched.
extern Limit memory_limit;

// What one thread may allocate for a piece of work on several elements.
size_t work_budget();

// While it lives, its holder is one of the stages or open files that read ahead.
class ReaderShare : NotCopyable {
 public:
  // A `count` reserves the shares of readers that are yet to start.
  explicit ReaderShare(size_t count = 1);
  ~ReaderShare();

  // What each may read at a time, so that however many there are, they keep to `memory_limit`.
  static size_t bytes();

 private:
  size_t count_;
};

Limit& limit_named(std::string_view name);

// The least of the machine's memory, the container's limit and the process's own. Reads files.
uint64_t usable_memory();
// How much more of that can be had now. The page cache counts as free.
uint64_t spare_memory();

// Becomes a MemoryError with this message.
class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(std::string message) : message_(std::move(message)) {}
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

// The folders whose limits for `controller` ("cpu", "memory") bind this process, in either version
// of control groups. Some may not exist.
std::vector<std::string> cgroup_folders(const std::string& controller);

}  // namespace feedline
