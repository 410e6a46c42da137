#include "pipeline/meter.h"

namespace feedline {

Meter* Meter::current() { return static_cast<Meter*>(current_activity().account); }

void Meter::add_time(Site site, int64_t nanoseconds) {
  const std::lock_guard lock(times_mutex);
  nanoseconds_at[site] += nanoseconds;
}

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
    const std::lock_guard times_lock(meter.times_mutex);
    readings.push_back({meter.elements, meter.nanoseconds_at, meter.peak_bytes});
  }
  return readings;
}

Charging::Charging(Meter* meter)
    : previous_(current_activity()), switched_(meter != previous_.account) {
  if (switched_) begin_activity({meter});
}

Charging::~Charging() {
  if (switched_) begin_activity(previous_);
}

}  // namespace feedline
