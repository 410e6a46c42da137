// Stops a shuffle buffer or a cache before the system would kill the process for its memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace feedline {

class GrowthWatch {
 public:
  // `expected` is the number of elements that it will come to hold, or negative if unknown.
  // The two texts must last: what grows, such as "cache", and a sentence on what to change.
  GrowthWatch(int64_t expected, std::string_view name, std::string_view advice)
      : expected_(expected), name_(name), advice_(advice) {}

  // What it has come to hold.
  void set(int64_t elements, size_t bytes) {
    elements_ = elements;
    bytes_ = bytes;
  }

  // How many of `want` more elements to take before asking again. Throws OutOfMemory if there is no
  // room for them, or if all that are expected could never fit.
  int64_t admit(int64_t want);

 private:
  int64_t expected_;
  std::string_view name_;
  std::string_view advice_;
  int64_t elements_ = 0;
  size_t bytes_ = 0;
  size_t checked_bytes_ = 0;
};

}  // namespace feedline
