// Values stay in registers from their load to their store, through all the steps between.
#include <algorithm>
#include <array>

#include "base/simd.h"
#include "image/line_kernels.h"
#define HWY_TARGET_INCLUDE "image/line_kernels_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::image::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<float, 8> kFloats;
constexpr hn::FixedTag<float, 4> kPixel;  // Up to four channels. Further lanes are overwritten.
constexpr hn::RebindToSigned<decltype(kFloats)> kIntegers;
constexpr size_t kLanes = hn::MaxLanes(kFloats);
using Floats = hn::Vec<decltype(kFloats)>;

// Four vectors at a time share the cost of choosing each step's arithmetic.
using Chunk = std::array<Floats, 4>;
constexpr size_t kChunk = 4 * kLanes;

template <typename Vector>
HWY_INLINE Vector blend(Vector low, Vector high, Vector fraction) {
  return low + (high - low) * fraction;
}

HWY_INLINE void store(const Chunk& values, float* to) {
  for (size_t at = 0; at < 4; ++at) hn::StoreU(values[at], kFloats, to + at * kLanes);
}

// Applies the steps to one chunk after another. Each holds `kDistinct` vectors' worth of items.
template <size_t kDistinct>
class Stepper {
 public:
  explicit Stepper(const LineSteps& steps)
      : steps_(steps.steps), channels_(steps.channels), advance_(kDistinct * kLanes % channels_) {}

  HWY_INLINE void apply(Chunk& values) {
    for (const LineSteps::Step& step : steps_) {
      Chunk by;
      for (size_t at = 0; at < 4; ++at) {
        by[at] = hn::LoadU(kFloats, step.operands.data() + channel_ + at % kDistinct * kLanes);
      }
      combine(step.arithmetic, by, values);
    }
    channel_ += advance_;
    if (channel_ >= channels_) channel_ -= channels_;
  }

 private:
  // Highway's Min and Max treat NaN differently on each architecture.
  static HWY_INLINE void combine(Arithmetic arithmetic, const Chunk& by, Chunk& values) {
    if (arithmetic == Arithmetic::kMultiply) {
      for (size_t at = 0; at < 4; ++at) values[at] *= by[at];
    } else if (arithmetic == Arithmetic::kSubtract) {
      for (size_t at = 0; at < 4; ++at) values[at] -= by[at];
    } else if (arithmetic == Arithmetic::kDivide) {
      for (size_t at = 0; at < 4; ++at) values[at] /= by[at];
    } else if (arithmetic == Arithmetic::kAdd) {
      for (size_t at = 0; at < 4; ++at) values[at] += by[at];
    } else if (arithmetic == Arithmetic::kMinimum) {
      for (size_t at = 0; at < 4; ++at) {
        values[at] = hn::IfThenElse(by[at] < values[at], by[at], values[at]);
      }
    } else {
      for (size_t at = 0; at < 4; ++at) {
        values[at] = hn::IfThenElse(by[at] > values[at], by[at], values[at]);
      }
    }
  }

  std::span<const LineSteps::Step> steps_;
  size_t channels_;
  size_t advance_;
  size_t channel_ = 0;
};

HWY_INLINE Floats load(const float* from) { return hn::LoadU(kFloats, from); }

HWY_INLINE Floats load(const uint8_t* from) {
  const hn::Rebind<uint8_t, decltype(kFloats)> bytes;
  return hn::ConvertTo(kFloats, hn::PromoteTo(kIntegers, hn::LoadU(bytes, from)));
}

template <typename T>
void widen_items(const T* row, size_t items, const LineSteps& steps, float* line) {
  Stepper<4> stepper(steps);
  std::array<T, kChunk> tail{};
  std::copy(row + items / kChunk * kChunk, row + items, tail.begin());
  for (size_t item = 0; item < items; item += kChunk) {
    const T* from = item + kChunk <= items ? row + item : tail.data();
    Chunk values;
    for (size_t at = 0; at < 4; ++at) values[at] = load(from + at * kLanes);
    stepper.apply(values);
    store(values, line + item);
  }
}

void widen(DType dtype, const char* row, size_t items, const LineSteps& steps, float* line) {
  if (dtype == DType::kUInt8) {
    widen_items(reinterpret_cast<const uint8_t*>(row), items, steps, line);
  } else {
    widen_items(reinterpret_cast<const float*>(row), items, steps, line);
  }
}

// The last four channels go first, because their spare lanes spill into the next pixel's first.
size_t last_four(size_t channels) { return (channels - 1) / 4 * 4; }

template <bool kBlends>
void sample_channels(const float* line, std::span<const Tap> columns, size_t channels, float* to) {
  for (const Tap tap : columns) {
    auto value = hn::LoadU(kPixel, line + tap.low * channels);
    if (kBlends) {
      const auto high = hn::LoadU(kPixel, line + tap.high * channels);
      value = blend(value, high, hn::Set(kPixel, tap.fraction));
    }
    hn::StoreU(value, kPixel, to);
    to += channels;
  }
}

void sample(const float* line, std::span<const Tap> columns, size_t channels, bool blends,
            float* to) {
  const auto kernel = blends ? sample_channels<true> : sample_channels<false>;
  for (size_t first = last_four(channels); first < channels; first -= 4) {
    kernel(line + first, columns, channels, to + first);
  }
}

// 16 bytes for each four lanes.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const char* row, const uint32_t* loads) {
  if constexpr (hn::MaxLanes(Tag()) == 16) {
    return hn::LoadU(tag, reinterpret_cast<const uint8_t*>(row) + *loads);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_blocks(half, row, loads + 1), load_blocks(half, row, loads));
  }
}

template <typename Bytes>
HWY_INLINE Floats pick(Bytes bytes, const uint32_t* places) {
  const auto mask = hn::Load(hn::DFromV<Bytes>(), reinterpret_cast<const uint8_t*>(places));
  return hn::ConvertTo(kFloats, hn::BitCast(kIntegers, hn::TableLookupBytesOr0(bytes, mask)));
}

template <bool kBlends>
void pick_bytes(const char* row, const BytePicks& picks, const LineSteps& steps, float* line) {
  const hn::Repartition<uint8_t, decltype(kFloats)> byte_tag;
  Stepper<2> stepper(steps);
  const uint32_t* loads = picks.loads.data();
  const uint32_t* low = picks.places[0];
  const uint32_t* high = picks.places[1];
  const float* fractions = picks.fractions[0];
  for (size_t item = 0, items = picks.items; item < items; item += 2 * kLanes) {
    Chunk values;  // Two vectors of low neighbours, then their two of high ones.
    for (size_t at = 0; at < 2; ++at, loads += kLanes / 4) {
      const auto bytes = load_blocks(byte_tag, row, loads);
      values[at] = pick(bytes, low + item + at * kLanes);
      values[2 + at] = kBlends ? pick(bytes, high + item + at * kLanes) : values[at];
    }
    stepper.apply(values);
    for (size_t at = 0; at < 2; ++at) {
      const size_t first = item + at * kLanes;
      hn::Store(kBlends ? blend(values[at], values[2 + at], load(fractions + first)) : values[at],
                kFloats, line + first);
    }
  }
}

void sample_bytes(const char* row, const BytePicks& picks, const LineSteps& steps, bool blends,
                  float* line) {
  (blends ? pick_bytes<true> : pick_bytes<false>)(row, picks, steps, line);
}

void sum_lines(std::span<const WeightedLine> terms, size_t items, float* line) {
  for (size_t item = 0; item < items; item += kChunk) {
    Chunk sums;
    for (Floats& sum : sums) sum = hn::Zero(kFloats);
    for (const WeightedLine& term : terms) {
      const Floats weight = hn::Set(kFloats, term.weight);
      for (size_t at = 0; at < 4; ++at) sums[at] += load(term.line + item + at * kLanes) * weight;
    }
    store(sums, line + item);
  }
}

void sum_columns(const Lines<float>& from, const Filter& filter, size_t channels,
                 const Lines<float>& to) {
  const std::span<const size_t> ends = std::span(filter.starts).subspan(1);
  const Filter::Term* const terms = filter.terms.data();
  const size_t from_stride = from.stride();
  const size_t to_stride = to.stride();
  for (size_t first = last_four(channels); first < channels; first -= 4) {
    const float* const lines = from[0] + first;
    float* out = to[0] + first;
    const Filter::Term* term = terms;
    for (const size_t end : ends) {
      std::array<hn::Vec<decltype(kPixel)>, kLinesAtOnce> sums;
      for (auto& sum : sums) sum = hn::Zero(kPixel);
      for (; term < terms + end; ++term) {
        const auto weight = hn::Set(kPixel, term->weight);
        const float* pixel = lines + term->index * channels;
        for (size_t at = 0; at < kLinesAtOnce; ++at) {
          sums[at] += hn::LoadU(kPixel, pixel + at * from_stride) * weight;
        }
      }
      for (size_t at = 0; at < kLinesAtOnce; ++at) {
        hn::StoreU(sums[at], kPixel, out + at * to_stride);
      }
      out += channels;
    }
  }
}

template <bool kBlends>
void finish_items(const float* upper, const float* lower, float fraction, size_t items,
                  const LineSteps& steps, float* row) {
  Stepper<4> stepper(steps);
  const Floats share = hn::Set(kFloats, fraction);
  std::array<float, kChunk> tail;
  for (size_t item = 0; item < items; item += kChunk) {
    Chunk values;
    for (size_t at = 0; at < 4; ++at) {
      values[at] = load(upper + item + at * kLanes);
      if (kBlends) values[at] = blend(values[at], load(lower + item + at * kLanes), share);
    }
    stepper.apply(values);
    store(values, item + kChunk <= items ? row + item : tail.data());
  }
  std::copy_n(tail.begin(), items % kChunk, row + items / kChunk * kChunk);
}

void finish(const float* upper, const float* lower, float fraction, size_t items,
            const LineSteps& steps, float* row) {
  const auto kernel = lower != nullptr ? finish_items<true> : finish_items<false>;
  kernel(upper, lower, fraction, items, steps, row);
}

void split_channels(const float* line, size_t pixels, size_t channels, size_t plane, float* rows) {
  size_t done = 0;
  for (; channels == 3 && done + kLanes <= pixels; done += kLanes) {
    std::array<Floats, 3> parts;
    hn::LoadInterleaved3(kFloats, line + 3 * done, parts[0], parts[1], parts[2]);
    for (size_t at = 0; at < 3; ++at) hn::StoreU(parts[at], kFloats, rows + at * plane + done);
  }
  for (size_t channel = 0; channel < channels; ++channel, rows += plane) {
    for (size_t x = done; x < pixels; ++x) rows[x] = line[x * channels + channel];
  }
}

constexpr LineKernels kKernels = {widen,       sample, sample_bytes,  sum_lines,
                                  sum_columns, finish, split_channels};

}  // namespace
}  // namespace feedline::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
const feedline::image::LineKernels& feedline::image::line_kernels() {
  return *FEEDLINE_SIMD(kKernels);
}
#endif
