#include "pipeline/screening.h"

#include <algorithm>
#include <utility>

namespace feedline {
namespace {

constexpr std::chrono::nanoseconds kRoundTime = std::chrono::milliseconds(2);
constexpr int64_t kLeastElementsInRound = 16;
// The slower way is tried again once in so many rounds, since the data may change.
constexpr int64_t kRetryPeriod = 64;
// With more kept, a screen has too little to save.
constexpr double kMostKeptShare = 0.75;
// A slow round may only have been preempted.
constexpr double kMostCostGrowth = 1.1;

}  // namespace

void Screening::note(bool screened, const Tally& tally) {
  const std::unique_lock lock(mutex_, std::try_to_lock);  // No tally is worth a wait.
  if (!lock || screened != is_on()) return;
  round_.elements += tally.elements;
  round_.kept += tally.kept;
  round_.time += tally.time;
  if (round_.time >= kRoundTime && round_.elements >= kLeastElementsInRound) end_round();
}

void Screening::end_round() {
  const Tally round = std::exchange(round_, {});
  const auto elements = static_cast<double>(round.elements);
  const double measured = static_cast<double>(round.time.count()) / elements;
  double& cost = cost_[is_on() ? 1 : 0];
  cost = cost == 0 ? measured : std::min(measured, cost * kMostCostGrowth);
  const bool retries = ++rounds_ % kRetryPeriod == 0;
  const bool drops_enough = static_cast<double>(round.kept) <= kMostKeptShare * elements;
  is_on_.store(drops_enough && (cost_[1] < cost_[0]) != retries, std::memory_order_relaxed);
}

}  // namespace feedline
