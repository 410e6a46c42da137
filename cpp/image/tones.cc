// Changes that give each channel a table of new values. The tables are those that Pillow makes.
#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "image/colour.h"
#include "tensor/vectorised.h"

namespace feedline::image {
namespace {

using ToneTable = std::array<uint8_t, 256>;
using ToneCounts = std::array<int64_t, 256>;

// Calls `visit(item, channel)` in order. Knowing the usual three channels makes that twice as fast.
template <typename Visit>
void each_item(int64_t pixels, int64_t channels, Visit visit) {
  const auto run = [=](auto count) {
    for (int64_t first = 0; first < pixels * count; first += count) {
      for (int64_t channel = 0; channel < count; ++channel) visit(first + channel, channel);
    }
  };
  if (channels == 3) return run(std::integral_constant<int64_t, 3>());
  if (channels == 1) return run(std::integral_constant<int64_t, 1>());
  run(channels);
}

template <typename MakeTable>
void remap(const uint8_t* from, int64_t pixels, int64_t channels, const MakeTable& make_table,
           uint8_t* to) {
  std::vector<ToneTable> tables(channels);
  for (int64_t channel = 0; channel < channels; ++channel) tables[channel] = make_table(channel);
  each_item(pixels, channels, [from, to, table = tables.data()](int64_t item, int64_t channel) {
    to[item] = table[channel][from[item]];
  });
}

ToneTable unchanged_tones() {
  ToneTable table;
  std::iota(table.begin(), table.end(), 0);
  return table;
}

ToneTable stretched_tones(int darkest, int lightest) {
  if (lightest <= darkest) return unchanged_tones();
  const double scale = 255.0 / (lightest - darkest);
  ToneTable table;
  for (int tone = 0; tone < 256; ++tone) {
    table[tone] = static_cast<uint8_t>(std::clamp(tone * scale - darkest * scale, 0.0, 255.0));
  }
  return table;
}

ToneTable equalized_tones(const ToneCounts& counts, int64_t pixels) {
  const auto lightest = std::find_if(counts.rbegin(), counts.rend(), std::identity());
  const int64_t step = (pixels - *lightest) / 255;
  if (step == 0) return unchanged_tones();
  ToneTable table;
  int64_t darker = step / 2;
  for (int tone = 0; tone < 256; ++tone) {
    table[tone] = static_cast<uint8_t>(std::min<int64_t>(darker / step, 255));
    darker += counts[tone];
  }
  return table;
}

// Keeps the extremes for each place in a run of whole pixels.
void find_extremes(const uint8_t* from, int64_t count, int64_t run, uint8_t* __restrict least,
                   uint8_t* __restrict most) {
  for (int64_t first = 0; first < count; first += run) {
    const int64_t length = std::min(run, count - first);
    for (int64_t at = 0; at < length; ++at) {
      least[at] = std::min(least[at], from[first + at]);
      most[at] = std::max(most[at], from[first + at]);
    }
  }
}

}  // namespace

void autocontrast(const uint8_t* from, int64_t pixels, int64_t channels, uint8_t* to) {
  const int64_t run = std::min<int64_t>(pixels, 128) * channels;
  std::vector<uint8_t> least(run, 255);
  std::vector<uint8_t> most(run, 0);
  vectorised<&find_extremes>()(from, pixels * channels, run, least.data(), most.data());
  for (int64_t at = run - 1; at >= channels; --at) {
    least[at - channels] = std::min(least[at - channels], least[at]);
    most[at - channels] = std::max(most[at - channels], most[at]);
  }
  remap(
      from, pixels, channels, [&](int64_t at) { return stretched_tones(least[at], most[at]); }, to);
}

void equalize(const uint8_t* from, int64_t pixels, int64_t channels, uint8_t* to) {
  std::vector<ToneCounts> counts(channels);
  each_item(pixels, channels, [from, tally = counts.data()](int64_t item, int64_t channel) {
    ++tally[channel][from[item]];
  });
  remap(
      from, pixels, channels, [&](int64_t at) { return equalized_tones(counts[at], pixels); }, to);
}

}  // namespace feedline::image
