// The bulk of a warp: points whose neighbours all lie in the image. A vector holds one pixel, and
// its spare lanes are overwritten by the next.
#include <cstring>

#include "base/simd.h"
#include "image/warp.h"
#define HWY_TARGET_INCLUDE "image/warp_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::image::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::FixedTag<float, 4> kFloats;
constexpr hn::FixedTag<int32_t, 4> kIntegers;
constexpr hn::FixedTag<uint8_t, 4> kBytes;
using Pixel = hn::Vec<decltype(kFloats)>;

Pixel load(const float* from) { return hn::LoadU(kFloats, from); }

Pixel load(const uint8_t* from) {
  return hn::ConvertTo(kFloats, hn::PromoteTo(kIntegers, hn::LoadU(kBytes, from)));
}

void store(Pixel pixel, float* to) { hn::StoreU(pixel, kFloats, to); }

void store(Pixel pixel, uint8_t* to) {
  hn::StoreU(hn::DemoteTo(kBytes, hn::ConvertTo(kIntegers, pixel)), kBytes, to);
}

Pixel blend(Pixel point, Pixel first, Pixel second) {
  const Pixel start = hn::Floor(point);
  return (start + hn::Set(kFloats, 1) - point) * first + (point - start) * second;
}

template <typename T>
int64_t sample_inner(const T* pixels, const Extent& extent, bool bilinear, const float* xs,
                     const float* ys, int64_t count, T* to) {
  const int64_t channels = extent.channels;
  const int64_t line = extent.width * channels;
  // Spare lanes must stay in memory too.
  const int64_t spare = channels == 1 ? 3 : 1;
  const auto right = static_cast<float>(std::min<int64_t>(extent.width - 1 - spare, 1 << 23));
  const auto bottom = static_cast<float>(std::min<int64_t>(extent.height - 1, 1 << 23));
  int64_t done = 0;
  for (; done < count - spare; ++done, to += channels) {
    const float x = xs[done];
    const float y = ys[done];
    if (!(x >= 0 && x < right && y >= 0 && y < bottom)) break;
    if (!bilinear) {
      const T* nearest = pixels + nearest_whole(y) * line + nearest_whole(x) * channels;
      std::memcpy(to, nearest, 4 * sizeof(T));
      continue;
    }
    const T* corner = pixels + static_cast<int64_t>(y) * line + static_cast<int64_t>(x) * channels;
    const Pixel across = hn::Set(kFloats, x);
    store(blend(hn::Set(kFloats, y), blend(across, load(corner), load(corner + channels)),
                blend(across, load(corner + line), load(corner + line + channels))),
          to);
  }
  return done;
}

}  // namespace
}  // namespace feedline::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::image {

template <typename T>
int64_t sample_inner_points(const T* pixels, const Extent& extent, bool bilinear, const float* xs,
                            const float* ys, int64_t count, T* to) {
  if (extent.channels > 4) return 0;
  return FEEDLINE_SIMD(sample_inner<T>)(pixels, extent, bilinear, xs, ys, count, to);
}

template int64_t sample_inner_points(const uint8_t*, const Extent&, bool, const float*,
                                     const float*, int64_t, uint8_t*);
template int64_t sample_inner_points(const float*, const Extent&, bool, const float*, const float*,
                                     int64_t, float*);

}  // namespace feedline::image
#endif
