#include "pipeline/epoch_marks.h"

#include <algorithm>

namespace feedline {

EpochMarks::EpochMarks(const Attr& attrs, Epochs* epochs) : epochs_(epochs) {
  if (attrs.is_none()) return;
  counters_ = attrs["counters"].integers();
  slot_ = attrs["slot"].integer();
  width_ = 2 + counters_.size();
  if (epochs_->begun.size() < slot_ + 2 * width_) epochs_->begun.resize(slot_ + 2 * width_);
}

void EpochMarks::note(Mark mark) {
  // A restored iteration knows the epochs that it replays.
  if (width_ == 0 || static_cast<uint64_t>(mark.epoch) <= newer()[0]) return;
  Numbers next = {static_cast<uint64_t>(mark.epoch), static_cast<uint64_t>(mark.given)};
  for (const int64_t counter : counters_) next.push_back(epochs_->begun.at(counter));
  const uint64_t alike = newer()[0] - older()[0];
  for (size_t index = 0; index < width_; ++index) {
    if ((next[index] - newer()[index]) * alike == newer()[index] - older()[index]) continue;
    std::copy_n(newer(), width_, older());
    break;
  }
  std::copy(next.begin(), next.end(), newer());
  ++epochs_->changes;
}

std::optional<EpochMarks::Mark> EpochMarks::leap(Mark now, int64_t target) {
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
  if (mark.epoch <= now.epoch || mark.given < now.given) return std::nullopt;
  for (size_t index = 0; index < counters_.size(); ++index) {
    uint64_t& begun = epochs_->begun.at(counters_[index]);
    begun = std::max(begun, at(2 + index));
  }
  ++epochs_->changes;
  return mark;
}

}  // namespace feedline
