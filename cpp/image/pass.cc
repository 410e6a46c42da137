#include "image/pass.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "image/line_kernels.h"

namespace feedline::image {
namespace {

std::vector<Tap> each_position(int64_t count) {
  std::vector<Tap> taps(count);
  for (int32_t index = 0; index < count; ++index) taps[index] = {index, index, 0};
  return taps;
}

void keep(std::vector<Tap>& taps, int64_t first, int64_t count) {
  taps.resize(first + count);
  taps.erase(taps.begin(), taps.begin() + first);
}

// `kPixel` is 0 where only `pixel` knows.
template <size_t kPixel>
void copy_columns(const char* row, std::span<const Tap> columns, int64_t left, size_t pixel,
                  char* out) {
  const size_t size = kPixel == 0 ? pixel : kPixel;
  for (const Tap& column : columns) {
    std::memcpy(out, row + (column.low - left) * size, size);
    out += size;
  }
}

}  // namespace

// Applies the last steps to each line, and stores it as the next row of the result.
class Pass::Writer {
 public:
  Writer(const Pass& pass, float* out)
      : extent_(pass.extent()), steps_(pass.after_, extent_.channels), out_(out) {
    if (pass.channels_first_) interleaved_.emplace(1, extent_.width * extent_.channels);
  }

  void write(const float* upper, const float* lower = nullptr, float fraction = 0) {
    const int64_t items = extent_.width * extent_.channels;
    float* to = interleaved_ ? (*interleaved_)[0] : out_;
    kernels_.finish(upper, lower, fraction, items, steps_, to);
    if (interleaved_) {
      kernels_.split_channels(to, extent_.width, extent_.channels, extent_.height * extent_.width,
                              out_);
    }
    out_ += interleaved_ ? extent_.width : items;
  }

 private:
  const LineKernels& kernels_ = line_kernels();
  Extent extent_;
  LineSteps steps_;
  std::optional<Lines<float>> interleaved_;
  float* out_;
};

// Taps and terms run one way or the other, so the extremes are at the ends.
std::pair<int32_t, int32_t> Pass::Positions::span() const {
  const Tap& first = taps.front();
  const Tap& last = taps.back();
  if (filter.terms.empty()) return std::minmax({first.low, first.high, last.low, last.high});
  return std::minmax({terms(first).front().index, terms(first).back().index,
                      terms(last).front().index, terms(last).back().index});
}

Pass::Pass(DType dtype, const Extent& source)
    : source_dtype_(dtype),
      dtype_(dtype),
      source_width_(source.width),
      channels_(source.channels),
      rows_{each_position(source.height), {}},
      columns_{each_position(source.width), {}} {}

Shape Pass::shape() const {
  return channels_first_ ? Shape{channels_, rows_.size(), columns_.size()} : extent().shape();
}

Window Pass::needed() const {
  const auto [top, bottom] = rows_.span();
  const auto [left, right] = columns_.span();
  return {top, left, bottom - top + 1, right - left + 1};
}

void Pass::crop(const Window& window) {
  keep(rows_.taps, window.top, window.height);
  keep(columns_.taps, window.left, window.width);
}

void Pass::flip_left_right() { std::reverse(columns_.taps.begin(), columns_.taps.end()); }

void Pass::start_blending(Blend blend) {
  cast_to_float();
  blend_ = blend;
  before_ = std::exchange(after_, {});
}

void Pass::resize(const ResizeRule& rule, const Extent& size) {
  const bool blending = rule.method != Method::kNearest;
  if (size.height == rows_.size() && size.width == columns_.size() && !rule.blurs()) {
    if (blending) cast_to_float();
  } else if (rule.has_taps()) {
    sample(resize_taps(rule, rows_.size(), size.height),
           resize_taps(rule, columns_.size(), size.width), blending);
  } else {
    for (const auto& [axis, count] : {std::pair(&rows_, size.height), {&columns_, size.width}}) {
      axis->filter = resize_filter(rule, axis->size(), count);
      for (Filter::Term& term : axis->filter.terms) term.index = axis->taps[term.index].low;
      axis->taps = each_position(count);
    }
    start_blending(Blend::kFilters);
  }
}

void Pass::sample(std::vector<Tap> rows, std::vector<Tap> columns, bool blending) {
  const auto follow = [](std::vector<Tap>& taps, std::vector<Tap> samples) {
    for (Tap& tap : samples) tap = {taps[tap.low].low, taps[tap.high].low, tap.fraction};
    taps = std::move(samples);
  };
  follow(rows_.taps, std::move(rows));
  follow(columns_.taps, std::move(columns));
  if (blending) start_blending(Blend::kTaps);
}

void Pass::run(const RowSource& source, char* out) const {
  if (dtype_ == source_dtype_ && !blends() && after_.empty() && !channels_first_) {
    copy_pixels(source, out);
    return;
  }
  Writer writer(*this, reinterpret_cast<float*>(out));
  if (blend_ == Blend::kFilters) {
    filter_pixels(source, writer);
  } else {
    sample_pixels(source, writer);
  }
}

void Pass::run(const char* pixels, char* out) const {
  const size_t pixel = channels_ * item_size(source_dtype_);
  const char* first = pixels + needed().left * pixel;
  run([first, stride = source_width_ * pixel](int64_t y) { return first + y * stride; }, out);
}

void Pass::copy_pixels(const RowSource& source, char* out) const {
  const size_t pixel = channels_ * item_size(dtype_);
  const size_t stride = columns_.size() * pixel;
  const int64_t left = needed().left;
  const bool in_order = is_one_run(columns_.taps);
  const auto copy = pixel == 1    ? copy_columns<1>
                    : pixel == 3  ? copy_columns<3>
                    : pixel == 4  ? copy_columns<4>
                    : pixel == 12 ? copy_columns<12>
                                  : copy_columns<0>;
  int32_t previous = -1;
  for (const Tap& row : rows_.taps) {
    if (row.low == previous) {
      std::memcpy(out, out - stride, stride);
    } else if (in_order) {
      std::memcpy(out, source(row.low), stride);
    } else {
      copy(source(row.low), columns_.taps, left, pixel, out);
    }
    previous = row.low;
    out += stride;
  }
}

// Each row of the source is sampled along its width, and two such lines are then blended.
void Pass::sample_pixels(const RowSource& source, Writer& writer) const {
  const LineKernels& kernels = line_kernels();
  const Window window = needed();
  const size_t source_items = window.width * channels_;
  std::vector<Tap> columns = columns_.taps;
  for (Tap& tap : columns) {
    tap.low -= static_cast<int32_t>(window.left);
    tap.high -= static_cast<int32_t>(window.left);
  }
  const bool in_order = !blends() && is_one_run(columns);
  const LineSteps steps(before_, channels_);
  const std::optional<BytePicks> picks = source_dtype_ == DType::kUInt8 && !in_order
                                             ? BytePicks::plan(columns, channels_, source_items)
                                             : std::nullopt;
  const Lines<float> lines(3, std::max<size_t>(source_items, columns.size() * channels_));
  float* const widened = lines[2];

  std::array<int32_t, 2> held = {-1, -1};
  const auto line_of = [&](int32_t y, int32_t still_needed) -> const float* {
    if (y == held[0] || y == held[1]) return lines[y == held[0] ? 0 : 1];
    const size_t slot = held[0] == still_needed ? 1 : 0;
    held[slot] = y;
    if (picks) {
      kernels.sample_bytes(source(y), *picks, steps, blends(), lines[slot]);
    } else {
      kernels.widen(source_dtype_, source(y), source_items, steps,
                    in_order ? lines[slot] : widened);
      if (!in_order) kernels.sample(widened, columns, channels_, blends(), lines[slot]);
    }
    return lines[slot];
  };
  for (const Tap& row : rows_.taps) {
    const float* upper = line_of(row.low, row.high);
    writer.write(upper, blends() ? line_of(row.high, row.low) : nullptr, row.fraction);
  }
}

// Rows of the source are summed first, since that needs no shuffling, and then columns.
void Pass::filter_pixels(const RowSource& source, Writer& writer) const {
  const LineKernels& kernels = line_kernels();
  const Window window = needed();
  const size_t source_items = window.width * channels_;
  Filter across;
  across.terms.reserve(columns_.filter.terms.size());
  for (const Tap& column : columns_.taps) {
    for (const auto [index, weight] : columns_.terms(column)) {
      across.terms.push_back({index - static_cast<int32_t>(window.left), weight});
    }
    across.starts.push_back(across.terms.size());
  }
  int32_t reach = 0;
  for (const Tap& row : rows_.taps) {
    reach = std::max(reach, rows_.terms(row).back().index - rows_.terms(row).front().index);
  }

  const LineSteps steps(before_, channels_);
  const auto widen = [&](int64_t y, float* line) {
    kernels.widen(source_dtype_, source(y), source_items, steps, line);
  };
  LineRing<float> widened(reach + 1, source_items);
  const Lines<float> summed(kLinesAtOnce, source_items);
  const Lines<float> results(kLinesAtOnce, columns_.size() * channels_);
  std::vector<WeightedLine> terms;
  for (size_t first = 0; first < rows_.taps.size(); first += kLinesAtOnce) {
    const size_t count = std::min(kLinesAtOnce, rows_.taps.size() - first);
    for (size_t at = 0; at < count; ++at) {
      terms.clear();
      for (const auto [y, weight] : rows_.terms(rows_.taps[first + at])) {
        terms.push_back({widened.get(y, widen), weight});
      }
      kernels.sum_lines(terms, source_items, summed[at]);
    }
    kernels.sum_columns(summed, across, channels_, results);
    for (size_t at = 0; at < count; ++at) writer.write(results[at]);
  }
}

}  // namespace feedline::image
