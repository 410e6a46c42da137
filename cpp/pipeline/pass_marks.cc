#include "pipeline/pass_marks.h"

#include <algorithm>

namespace feedline {

PassMarks::PassMarks(const Attr& attrs, Passes* passes) : passes_(passes) {
  if (attrs.is_none()) return;
  counters_ = attrs["counters"].integers();
  slot_ = attrs["slot"].integer();
  width_ = 2 + counters_.size();
  if (passes_->begun.size() < slot_ + 2 * width_) passes_->begun.resize(slot_ + 2 * width_);
}

void PassMarks::note(Mark mark) {
  // A restored iteration knows the passes that it replays.
  if (width_ == 0 || static_cast<uint64_t>(mark.pass) <= newer()[0]) return;
  Numbers next = {static_cast<uint64_t>(mark.pass), static_cast<uint64_t>(mark.given)};
  for (const int64_t counter : counters_) next.push_back(passes_->begun.at(counter));
  const uint64_t alike = newer()[0] - older()[0];
  for (size_t index = 0; index < width_; ++index) {
    if ((next[index] - newer()[index]) * alike == newer()[index] - older()[index]) continue;
    std::copy_n(newer(), width_, older());
    break;
  }
  std::copy(next.begin(), next.end(), newer());
  ++passes_->changes;
}

std::optional<PassMarks::Mark> PassMarks::leap(Mark now, int64_t target) {
  if (width_ == 0 || newer()[0] <= older()[0]) return std::nullopt;
  // It stops short of `target`, since errors may lie between that element and the one before it.
  if (static_cast<uint64_t>(target) <= older()[1]) return std::nullopt;
  const uint64_t alike = newer()[0] - older()[0];
  const uint64_t length = (newer()[1] - older()[1]) / alike;
  const uint64_t steps = length == 0 ? 0 : std::min(alike, (target - 1 - older()[1]) / length);
  const auto at = [&](size_t index) {
    return older()[index] + (newer()[index] - older()[index]) / alike * steps;
  };
  const Mark mark = {static_cast<int64_t>(at(0)), static_cast<int64_t>(at(1))};
  if (mark.pass <= now.pass || mark.given < now.given) return std::nullopt;
  for (size_t index = 0; index < counters_.size(); ++index) {
    uint64_t& begun = passes_->begun.at(counters_[index]);
    begun = std::max(begun, at(2 + index));
  }
  ++passes_->changes;
  return mark;
}

}  // namespace feedline
