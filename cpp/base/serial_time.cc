#include "base/serial_time.h"

#include <algorithm>
#include <ctime>
#include <functional>
#include <utility>

#include "base/fork.h"

namespace feedline {

struct TimedTurn::Account {
  // Never nothing, so that even a coarse clock shows which parts were entered.
  void add(int64_t time) { nanoseconds += std::max<int64_t>(time, 1); }

  std::atomic<int64_t> nanoseconds{0};
  std::atomic<int64_t> turns{0};
};

namespace {

struct SerialAccounts {
  // An account is never removed.
  static TimedTurn::Account& named(std::string_view part) {
    auto& all = per_process<SerialAccounts>();
    const std::lock_guard lock(all.mutex);
    const auto found = all.by_name.find(part);
    return found != all.by_name.end() ? found->second : all.by_name[std::string(part)];
  }

  std::mutex mutex;
  std::map<std::string, TimedTurn::Account, std::less<>> by_name;
};

int64_t nanoseconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

thread_local int64_t nanoseconds_stood_in = 0;

int64_t own_cpu_nanoseconds() {
  return nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - nanoseconds_stood_in;
}

}  // namespace

void time_serial_parts(bool on) { serial_parts_are_timed = on; }

std::map<std::string, double> take_serial_seconds() {
  auto& all = per_process<SerialAccounts>();
  const std::lock_guard lock(all.mutex);
  std::map<std::string, double> seconds;
  for (auto& [part, account] : all.by_name) {
    const int64_t nanoseconds = account.nanoseconds.exchange(0);
    if (nanoseconds > 0) seconds[part] = static_cast<double>(nanoseconds) / 1e9;
  }
  return seconds;
}

void SerialTimer::begin() { since_ = nanoseconds_on(CLOCK_MONOTONIC); }

void SerialTimer::end() {
  const int64_t took = nanoseconds_on(CLOCK_MONOTONIC) - std::exchange(since_, 0);
  SerialAccounts::named(part_).add(took);
}

TimedTurn::TimedTurn(std::string_view part) {
  if (!serial_parts_are_timed) return;
  account_ = &SerialAccounts::named(part);
  ++account_->turns;
}

TimedTurn::~TimedTurn() {
  if (account_ != nullptr) --account_->turns;
}

TimedTurn::Held::Held(const TimedTurn& turn) : turn_(turn) {
  if (turn_.account_ != nullptr) since_ = own_cpu_nanoseconds();
}

TimedTurn::Held::~Held() {
  if (Account* account = turn_.account_) {
    account->add((own_cpu_nanoseconds() - since_) / account->turns);
  }
}

TimedTurn::StandingIn::StandingIn() {
  if (serial_parts_are_timed) since_ = own_cpu_nanoseconds();
}

TimedTurn::StandingIn::~StandingIn() {
  if (since_ != 0) nanoseconds_stood_in += own_cpu_nanoseconds() - since_;
}

}  // namespace feedline
