#include "pipeline/meter.h"

#include <ctime>

namespace feedline {
namespace {

#if defined(CLOCK_MONOTONIC_COARSE)
constexpr clockid_t kCoarseClock = CLOCK_MONOTONIC_COARSE;
#else
constexpr clockid_t kCoarseClock = CLOCK_MONOTONIC;
#endif

struct ThreadAccount {
  void turn_to(Meter* next) {
    timespec time{};
    clock_gettime(kCoarseClock, &time);
    const int64_t now = int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
    if (meter != nullptr && now != since) {
      meter->busy_nanoseconds.fetch_add(now - since, std::memory_order_relaxed);
    }
    meter = next;
    since = now;
  }

  Meter* meter = nullptr;
  int64_t since = 0;
};

thread_local ThreadAccount thread_account;

}  // namespace

Meter* Meter::current() { return thread_account.meter; }

void Meter::add_bytes(int64_t change) {
  const int64_t held = bytes.fetch_add(change, std::memory_order_relaxed) + change;
  int64_t peak = peak_bytes.load(std::memory_order_relaxed);
  while (held > peak && !peak_bytes.compare_exchange_weak(peak, held, std::memory_order_relaxed)) {
  }
}

Meter& Meters::operator[](size_t number) {
  const std::lock_guard lock(mutex_);
  while (meters_.size() <= number) meters_.emplace_back(*this);
  return meters_[number];
}

std::vector<Meters::Reading> Meters::read() const {
  const std::lock_guard lock(mutex_);
  std::vector<Reading> readings;
  readings.reserve(meters_.size());
  for (const Meter& meter : meters_) {
    readings.push_back({meter.elements, meter.busy_nanoseconds, meter.peak_bytes});
  }
  return readings;
}

Charging::Charging(Meter* meter) : previous_(thread_account.meter), switched_(meter != previous_) {
  if (switched_) thread_account.turn_to(meter);
}

Charging::~Charging() {
  if (switched_) thread_account.turn_to(previous_);
}

}  // namespace feedline
