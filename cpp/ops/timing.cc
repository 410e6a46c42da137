#include "ops/timing.h"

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

}  // namespace

Activity current_activity() { return running_activity.activity; }

void begin_activity(Activity next) {
  timespec time{};
  clock_gettime(kCoarseClock, &time);
  const int64_t now = int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
  const auto [ended, since] = std::exchange(running_activity, {next, now});
  if (ended.account != nullptr && now != since) ended.account->add_time(ended.site, now - since);
}

}  // namespace feedline
