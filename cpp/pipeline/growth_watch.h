// Stops a shuffle buffer or a cache before the system would kill the process for its memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/error.h"
#include "base/limits.h"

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
  int64_t admit(int64_t want) {
    if (elements_ == 0) return std::min(want, kFirstSample);
    const size_t each = bytes_ / elements_ + 1;
    if (bytes_ >= checked_bytes_ + kGrowthStep) {
      const uint64_t usable = usable_memory();
      if (expected_ > 0 && static_cast<uint64_t>(expected_) > usable / each) {
        throw OutOfMemory(join_text("The ", name_, " would hold ", expected_, " elements of about ",
                                    each, " bytes, but this process can have only ", usable >> 20,
                                    " MiB. ", advice_));
      }
      if (const uint64_t spare = spare_memory(); spare < 4 * std::max(kGrowthStep, each)) {
        throw OutOfMemory(join_text("The ", name_, " has grown to ", elements_, " elements in ",
                                    bytes_ >> 20, " MiB, and only ", spare >> 20,
                                    " MiB of memory are left. ", advice_));
      }
      checked_bytes_ = bytes_;
    }
    return std::min(want, static_cast<int64_t>(kGrowthStep / each) + 1);
  }

 private:
  // The system is asked once for each this many bytes.
  static constexpr size_t kGrowthStep = size_t{32} << 20;
  static constexpr int64_t kFirstSample = 16;

  int64_t expected_;
  std::string_view name_;
  std::string_view advice_;
  int64_t elements_ = 0;
  size_t bytes_ = 0;
  size_t checked_bytes_ = 0;
};

}  // namespace feedline
