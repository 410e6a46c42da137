#include "ops/timing.h"

#include <cmath>
#include <ctime>
#include <utility>

namespace feedline {
namespace {

#if defined(CLOCK_MONOTONIC_COARSE)
constexpr clockid_t kCoarseClock = CLOCK_MONOTONIC_COARSE;
#else
constexpr clockid_t kCoarseClock = CLOCK_MONOTONIC;
#endif

struct RunningActivity {
  Activity activity;
  int64_t since = 0;
};

thread_local RunningActivity running_activity;

int64_t coarse_now() {
  timespec time{};
  clock_gettime(kCoarseClock, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

Activity current_activity() { return running_activity.activity; }

void begin_activity(Activity next) {
  const int64_t now = coarse_now();
  const auto [ended, since] = std::exchange(running_activity, {next, now});
  if (ended.account != nullptr && now != since) ended.account->add_time(ended.site, now - since);
}

int64_t TimedRounds::take_ticks() {
  RunningActivity& running = running_activity;
  if (running.activity.account == nullptr) return 0;
  const int64_t now = coarse_now();
  return now - std::exchange(running.since, now);
}

void TimedRounds::mark(std::vector<Clock::time_point>& marks) const {
  marks.reserve(sites_.size() + 1);
  marks.push_back(Clock::now());
}

void TimedRounds::share_out(int64_t due, std::vector<Clock::time_point>& marks) const {
  mark(marks);
  const std::chrono::duration<double> whole = marks.back() - marks.front();
  for (size_t at = 0; at < sites_.size(); ++at) {
    // The clock may be too coarse to see the round at all.
    const double share = whole.count() > 0 ? (marks[at + 1] - marks[at]) / whole
                                           : 1.0 / static_cast<double>(sites_.size());
    current_activity().account->add_time(sites_[at],
                                         std::llround(share * static_cast<double>(due)));
  }
}

}  // namespace feedline
