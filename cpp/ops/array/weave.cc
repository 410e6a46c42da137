#include "ops/array/weave.h"

#include <algorithm>
#include <bit>

#include "ops/array/pieces.h"

namespace feedline {
namespace {

// So much is written at a time, strand by strand or vector by vector, while it is in the cache.
constexpr size_t kSweepBytes = 8192;
// To plan for one byte takes as long as to copy about this many pieces.
constexpr size_t kPlanningCost = 32;

// The offsets from its source between which `groups` groups read, for all strands of that source.
std::pair<ptrdiff_t, ptrdiff_t> reach(std::span<const Strand> strands, const Strand& one,
                                      int64_t groups) {
  ptrdiff_t low = one.offset;
  ptrdiff_t high = one.offset;
  for (const Strand& strand : strands) {
    if (strand.source != one.source || strand.step != one.step || strand.bytes == 0) continue;
    low = std::min(low, strand.offset);
    high = std::max(high, strand.offset + static_cast<ptrdiff_t>(strand.bytes));
  }
  const ptrdiff_t travel = (groups - 1) * one.step;
  return {low + std::min<ptrdiff_t>(travel, 0), high + std::max<ptrdiff_t>(travel, 0)};
}

bool holds(const Shuffle::Input& input, const char* byte) {
  return reinterpret_cast<uintptr_t>(byte) - reinterpret_cast<uintptr_t>(input.from) < kVectorBytes;
}

}  // namespace

Weave::Weave(std::span<const Strand> strands, int64_t groups, int64_t runs)
    : strands_(strands), groups_(groups) {
  for (const Strand& strand : strands) group_bytes_ += strand.bytes;
  const size_t pieces = groups * runs * strands.size();
  if (group_bytes_ == 0 || group_bytes_ > kNarrowBytes || pieces < kPlanningCost * kVectorBytes)
    return;
  // A period must also read a whole vector from each source, so that no load strays outside it.
  const auto is_short = [this](const Strand& strand) {
    const auto [low, high] = reach(strands_, strand, period_);
    return strand.step != 0 && strand.bytes > 0 && high - low < kVectorBytes;
  };
  while (period_ * group_bytes_ % kVectorBytes != 0 ||
         std::any_of(strands.begin(), strands.end(), is_short)) {
    period_ *= 2;
  }
  if (groups >= period_ && pieces >= kPlanningCost * period_ * group_bytes_) plan_shuffles();
}

// Leaves no plan if a vector would need too many inputs.
void Weave::plan_shuffles() {
  struct Byte {
    const Strand* strand;
    ptrdiff_t offset;
    size_t lane;
  };
  std::vector<Byte> bytes;
  bytes.reserve(period_ * group_bytes_);
  for (int64_t group = 0; group < period_; ++group) {
    for (const Strand& strand : strands_) {
      for (ptrdiff_t at = 0; at < static_cast<ptrdiff_t>(strand.bytes); ++at) {
        bytes.push_back(
            {&strand, strand.offset + group * strand.step + at, bytes.size() % kVectorBytes});
      }
    }
  }
  std::vector<Shuffle> shuffles(bytes.size() / kVectorBytes);
  for (size_t index = 0; index < shuffles.size(); ++index) {
    const std::span own = std::span(bytes).subspan(index * kVectorBytes, kVectorBytes);
    // In this order, each load starts at the first byte that the loads before it have missed.
    std::sort(own.begin(), own.end(),
              [](const Byte& a, const Byte& b) { return a.offset < b.offset; });
    Shuffle& shuffle = shuffles[index];
    for (const auto& [strand, offset, lane] : own) {
      const char* const byte = strand->source + offset;
      if (strand->step == 0) {
        shuffle.fixed[lane] = *byte;
        continue;
      }
      const ptrdiff_t step = period_ * strand->step;
      Shuffle::Input* input = shuffle.inputs.data();
      const Shuffle::Input* const end = input + shuffle.count;
      while (input != end && (input->step != step || !holds(*input, byte))) ++input;
      if (input == end) {
        if (shuffle.count++ == Shuffle::kMostInputs) return;
        const ptrdiff_t last = reach(strands_, *strand, period_).second - kVectorBytes;
        *input = {strand->source + std::min(offset, last), step, {}};
        input->lanes.fill(Shuffle::kNoLane);
      }
      input->lanes[lane] = static_cast<uint8_t>(byte - input->from);
    }
  }
  shuffles_ = std::move(shuffles);
}

void Weave::write(char* to, ptrdiff_t shift) const {
  if (shuffles_.empty()) return copy(to, shift);
  const int64_t periods = groups_ / period_;
  const auto sweep = static_cast<int64_t>(kSweepBytes / (period_ * group_bytes_));
  for (int64_t done = 0; done < periods; done += sweep) {
    shuffle(done * period_, std::min(sweep, periods - done), to, shift);
  }
  if (periods * period_ < groups_) shuffle(groups_ - period_, 1, to, shift);
}

// Writes `periods` periods, from the group `first` on.
void Weave::shuffle(int64_t first, int64_t periods, char* to, ptrdiff_t shift) const {
  const int period_bits = std::countr_zero(static_cast<uint64_t>(period_));
  to += first * group_bytes_;
  for (const Shuffle& shuffle : shuffles_) {
    std::array<ptrdiff_t, Shuffle::kMostInputs> skipped{};
    for (int input = 0; input < shuffle.count; ++input) {
      skipped[input] = shift + first * (shuffle.inputs[input].step >> period_bits);
    }
    shuffle_vectors(shuffle, skipped, periods, to, std::ssize(shuffles_) * kVectorBytes);
    to += kVectorBytes;
  }
}

void Weave::copy(char* to, ptrdiff_t shift) const {
  if (group_bytes_ == 0) return;
  const auto step = static_cast<ptrdiff_t>(group_bytes_);
  const bool is_one_sweep = strands_.size() == 1 || groups_ * group_bytes_ <= kSweepBytes;
  const int64_t sweep = is_one_sweep ? groups_ : std::max<int64_t>(kSweepBytes / group_bytes_, 16);
  for (int64_t first = 0; first < groups_; first += sweep) {
    char* place = to + first * step;
    for (const Strand& strand : strands_) {
      const ptrdiff_t moved = strand.step == 0 ? 0 : shift + first * strand.step;
      copy_pieces(strand.source + (strand.offset + moved), strand.step, place, step,
                  std::min(sweep, groups_ - first), strand.bytes);
      place += strand.bytes;
    }
  }
}

}  // namespace feedline
