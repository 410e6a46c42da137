// Each pixel depends on the one before it, so a vector holds one pixel, with 16 bits for each byte.
// The lanes beyond the pixel compute nonsense, which the next pixel's store overwrites.
#include <cstring>

#include "base/simd.h"
#include "image/png_filters.h"
#define HWY_TARGET_INCLUDE "image/png_filters_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::image::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::FixedTag<int16_t, 8> kWords;
using Pixel = hn::Vec<decltype(kWords)>;

struct Left {
  static Pixel guess(Pixel left, Pixel /*up*/, Pixel /*corner*/) { return left; }
};

struct Average {
  static Pixel guess(Pixel left, Pixel up, Pixel /*corner*/) {
    return hn::ShiftRight<1>(hn::Add(left, up));
  }
};

// The neighbour that is nearest to left + up - corner. That is the corner only if it lies in the
// middle third between the other two, and otherwise the one that is further from the corner.
struct Paeth {
  static Pixel guess(Pixel left, Pixel up, Pixel corner) {
    const Pixel mark = hn::Sub(hn::Sub(hn::Add(hn::Add(corner, corner), corner), up), left);
    const Pixel low = hn::Min(left, up);
    const Pixel high = hn::Max(left, up);
    return hn::IfThenElse(hn::Gt(mark, low), hn::IfThenElse(hn::Gt(high, mark), corner, low), high);
  }
};

template <typename Filter>
void add_guesses(const uint8_t* stored, const uint8_t* above, size_t bytes, size_t pixel_bytes,
                 uint8_t* row) {
  const hn::Rebind<uint8_t, decltype(kWords)> narrow;
  const hn::Repartition<uint8_t, decltype(kWords)> halves;
  Pixel left = hn::Zero(kWords);
  Pixel corner = left;
  for (size_t at = 0; at < bytes; at += pixel_bytes) {
    const Pixel up = hn::PromoteTo(kWords, hn::LoadU(narrow, above + at));
    const Pixel difference = hn::PromoteTo(kWords, hn::LoadU(narrow, stored + at));
    // Adding as bytes wraps round.
    left = hn::BitCast(kWords, hn::Add(hn::BitCast(halves, Filter::guess(left, up, corner)),
                                       hn::BitCast(halves, difference)));
    hn::StoreU(hn::DemoteTo(narrow, left), narrow, row + at);
    corner = up;
  }
}

void undo_filter(PngFilter filter, const uint8_t* stored, const uint8_t* above, size_t bytes,
                 size_t pixel_bytes, uint8_t* __restrict row) {
  switch (filter) {
    case PngFilter::kNone:
      std::memcpy(row, stored, bytes);
      break;
    case PngFilter::kSub:
      add_guesses<Left>(stored, above, bytes, pixel_bytes, row);
      break;
    case PngFilter::kUp:
      for (size_t at = 0; at < bytes; ++at) row[at] = stored[at] + above[at];
      break;
    case PngFilter::kAverage:
      add_guesses<Average>(stored, above, bytes, pixel_bytes, row);
      break;
    case PngFilter::kPaeth:
      add_guesses<Paeth>(stored, above, bytes, pixel_bytes, row);
      break;
  }
}

}  // namespace
}  // namespace feedline::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void feedline::image::undo_png_filter(PngFilter filter, const char* stored, const char* above,
                                      size_t bytes, size_t pixel_bytes, char* row) {
  FEEDLINE_SIMD(undo_filter)
  (filter, reinterpret_cast<const uint8_t*>(stored), reinterpret_cast<const uint8_t*>(above), bytes,
   pixel_bytes, reinterpret_cast<uint8_t*>(row));
}
#endif
