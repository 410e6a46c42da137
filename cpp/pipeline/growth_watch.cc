#include "pipeline/growth_watch.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"

namespace feedline {
namespace {

// The system is asked once for each this many bytes.
constexpr size_t kGrowthStep = size_t{32} << 20;
constexpr int64_t kFirstSample = 16;

}  // namespace

int64_t GrowthWatch::admit(int64_t want) {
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

}  // namespace feedline
