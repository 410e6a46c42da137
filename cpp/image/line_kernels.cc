#include "image/line_kernels.h"

#include <algorithm>
#include <array>

namespace feedline::image {

LineSteps::LineSteps(std::span<const Scaling> scalings, size_t channel_count)
    : channels(channel_count) {
  for (const auto& [arithmetic, operand] : scalings) {
    std::vector<float> operands(channels + kLineSlack);
    for (size_t item = 0; item < operands.size(); ++item) {
      operands[item] = item < operand.size() ? operand[item] : operands[item - operand.size()];
    }
    steps.push_back({arithmetic, std::move(operands)});
  }
}

std::optional<BytePicks> BytePicks::plan(std::span<const Tap> columns, size_t channels,
                                         size_t row_bytes) {
  constexpr size_t kLoadBytes = 16;
  constexpr uint32_t kZeroHighBytes = 0x80808000;
  if (row_bytes < kLoadBytes || row_bytes > UINT32_MAX) return std::nullopt;
  const size_t items = columns.size() * channels;
  BytePicks picks{items, std::vector<uint32_t>((items + kLineSlack) / 4), {2, items}, {1, items}};
  size_t x = 0;
  size_t channel = 0;
  for (size_t item = 0; item < items; item += 4) {
    std::array<size_t, 4> low;
    std::array<size_t, 4> high;
    size_t first = row_bytes - kLoadBytes;
    for (size_t index = 0; index < 4; ++index) {
      low[index] = columns[x].low * channels + channel;
      high[index] = columns[x].high * channels + channel;
      picks.fractions[0][item + index] = columns[x].fraction;
      first = std::min({first, low[index], high[index]});
      if (++channel < channels) continue;
      channel = 0;
      x = std::min(x + 1, columns.size() - 1);
    }
    picks.loads[item / 4] = static_cast<uint32_t>(first);
    for (size_t index = 0; index < 4; ++index) {
      if (std::max(low[index], high[index]) - first >= kLoadBytes) return std::nullopt;
      picks.places[0][item + index] = kZeroHighBytes | (low[index] - first);
      picks.places[1][item + index] = kZeroHighBytes | (high[index] - first);
    }
  }
  return picks;
}

}  // namespace feedline::image
