#include "base/memory.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

namespace feedline {
namespace {

// Threads would fight over the process's count if each small buffer changed it.
constexpr int64_t kMostUnreported = int64_t{64} << 10;
constexpr uint64_t kSerialsAtOnce = uint64_t{1} << 20;
constexpr size_t kFewestSlots = 32;

struct ThreadTally {
  int64_t bytes = 0;
  int64_t reported = 0;
  int64_t cap_start = 0;
  int64_t cap = AllocationCap::kNone;
  uint64_t next_serial = 0;
};

thread_local ThreadTally thread_tally;
std::atomic<int64_t> process_bytes{0};
std::atomic<int64_t> process_peak{0};
std::atomic<uint64_t> serials_given{kSerialsAtOnce};

void tally_bytes(ThreadTally& tally, int64_t change) {
  tally.bytes += change;
  const int64_t unreported = tally.bytes - tally.reported;
  if (std::abs(unreported) < kMostUnreported) return;
  tally.reported = tally.bytes;
  const int64_t total = process_bytes.fetch_add(unreported, std::memory_order_relaxed) + unreported;
  int64_t peak = process_peak.load(std::memory_order_relaxed);
  while (total > peak && !process_peak.compare_exchange_weak(peak, total)) {
  }
}

class ForeignMemory final : public Memory {
 public:
  // It exists already, so no cap can refuse it.
  ForeignMemory(std::shared_ptr<const void> held, size_t bytes)
      : held_(std::move(held)), bytes_(bytes) {
    tally_bytes(thread_tally, static_cast<int64_t>(bytes));
  }
  ~ForeignMemory() override { count_release(bytes_); }

  size_t own_bytes() const override { return bytes_; }

 private:
  std::shared_ptr<const void> held_;
  size_t bytes_;
};

class MappedMemory final : public Memory {
 public:
  MappedMemory(std::shared_ptr<const void> held, size_t bytes)
      : held_(std::move(held)), bytes_(bytes) {}

  void add_parts_to(Footprint& footprint) const override { footprint.mapped_bytes += bytes_; }

 private:
  std::shared_ptr<const void> held_;
  size_t bytes_;
};

class OwnerGroup final : public Memory {
 public:
  explicit OwnerGroup(std::vector<Owner> owners) : owners_(std::move(owners)) {}

  void add_parts_to(Footprint& footprint) const override {
    for (const Owner& owner : owners_) footprint.add(owner);
  }

 private:
  std::vector<Owner> owners_;
};

}  // namespace

Memory::Memory() {
  uint64_t& next = thread_tally.next_serial;
  if (next % kSerialsAtOnce == 0) next = serials_given.fetch_add(kSerialsAtOnce);
  serial_ = next++;
}

void Footprint::forget_pieces() {
  seen_.clear();
  pieces_ = 0;
}

uint64_t& Footprint::slot_for(uint64_t serial) {
  size_t slot = first_slot(serial);
  while (seen_[slot] != 0 && seen_[slot] != serial) slot = (slot + 1) & (seen_.size() - 1);
  return seen_[slot];
}

void Footprint::add_if_new(const Memory& memory) {
  if (2 * pieces_ >= seen_.size()) {
    std::vector<uint64_t> other(std::max(kFewestSlots, 4 * seen_.size()));
    seen_.swap(other);
    for (const uint64_t serial : other) {
      if (serial != 0) slot_for(serial) = serial;
    }
  }
  if (std::exchange(slot_for(memory.serial_), memory.serial_) != 0) return;
  ++pieces_;
  heap_bytes += memory.own_bytes();
  memory.add_parts_to(*this);
}

Owner own_foreign(std::shared_ptr<const void> held, size_t bytes) {
  return std::make_shared<const ForeignMemory>(std::move(held), bytes);
}

Owner own_lasting(std::shared_ptr<const void> held) {
  return held ? own_foreign(std::move(held), 0) : nullptr;
}

Owner own_mapped(std::shared_ptr<const void> held, size_t bytes) {
  return std::make_shared<const MappedMemory>(std::move(held), bytes);
}

Owner own_all(std::vector<Owner> owners) {
  std::erase(owners, nullptr);
  if (owners.empty()) return nullptr;
  if (owners.size() == 1) return std::move(owners.front());
  return std::make_shared<const OwnerGroup>(std::move(owners));
}

void count_allocation(size_t bytes) {
  ThreadTally& tally = thread_tally;
  const int64_t needed = tally.bytes - tally.cap_start + static_cast<int64_t>(bytes);
  if (needed > tally.cap) throw OverCap(needed);
  tally_bytes(tally, static_cast<int64_t>(bytes));
}

void count_release(size_t bytes) { tally_bytes(thread_tally, -static_cast<int64_t>(bytes)); }

int64_t thread_bytes() { return thread_tally.bytes; }

int64_t take_peak_bytes() { return process_peak.exchange(process_bytes.load()); }

AllocationCap::AllocationCap(size_t bytes)
    : outer_start_(std::exchange(thread_tally.cap_start, thread_tally.bytes)),
      outer_cap_(std::exchange(thread_tally.cap, static_cast<int64_t>(bytes))) {}

AllocationCap::~AllocationCap() {
  thread_tally.cap_start = outer_start_;
  thread_tally.cap = outer_cap_;
}

}  // namespace feedline
