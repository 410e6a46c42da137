// What keeps values alive, and how much memory that is. Any thread may use all of this, except that
// a Footprint belongs to one at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <vector>

#include "base/not_copyable.h"

namespace feedline {

class Footprint;

// A buffer, a part of a mapped file, a Python object, or something that holds several of these.
class Memory {
 public:
  Memory();
  Memory(const Memory& /*other*/) : Memory() {}
  Memory& operator=(const Memory&) = delete;
  virtual ~Memory() = default;

  // What it takes of the heap, without the memory that it holds.
  virtual size_t own_bytes() const { return 0; }
  // Adds all other memory that it keeps alive.
  virtual void add_parts_to(Footprint& /*footprint*/) const {}

 private:
  friend Footprint;
  uint64_t serial_;  // Unlike an address, it is never used again. Not 0.
};

using Owner = std::shared_ptr<const Memory>;

// Counts each piece of memory once, however many ways lead to it.
class Footprint {
 public:
  void add(const Memory& memory) {
    if (seen_.empty() || seen_[first_slot(memory.serial_)] != memory.serial_) add_if_new(memory);
  }
  void add(const Owner& owner) {
    if (owner) add(*owner);
  }

  size_t pieces() const { return pieces_; }
  // Keeps the sums, but will count any piece again.
  void forget_pieces();

  size_t heap_bytes = 0;
  size_t mapped_bytes = 0;  // Pages of files, which the system can take back.

 private:
  size_t first_slot(uint64_t serial) const {
    return (serial * 0x9E3779B97F4A7C15 >> 32) & (seen_.size() - 1);
  }
  // The one that holds `serial`, or else the free one where it belongs.
  uint64_t& slot_for(uint64_t serial);
  void add_if_new(const Memory& memory);

  // A flat set of serials, since it is asked about every element that enters a buffer.
  std::vector<uint64_t> seen_;
  size_t pieces_ = 0;
};

// An owner for `bytes` that somebody else allocated.
Owner own_foreign(std::shared_ptr<const void> held, size_t bytes);
// For what lasts as long as its pipeline anyway, so that holding on to it costs nothing.
Owner own_lasting(std::shared_ptr<const void> held);
// For `bytes` of a mapped file.
Owner own_mapped(std::shared_ptr<const void> held, size_t bytes);
// One owner for all of `owners`.
Owner own_all(std::vector<Owner> owners);

// Every buffer and all foreign memory is counted with these. The first throws OverCap.
void count_allocation(size_t bytes);
void count_release(size_t bytes);
// What this thread has allocated, less what it has released. Only differences mean anything.
int64_t thread_bytes();
// The most that the process has had allocated since the last call, to within 64 KiB a thread.
int64_t take_peak_bytes();

// It is no Error, so that nothing takes it for a bad element.
struct OverCap : std::exception {
  explicit OverCap(size_t bytes) : needed(bytes) {}
  size_t needed;
};

// While it lives, an allocation that takes this thread over `bytes` more throws OverCap.
class AllocationCap : NotCopyable {
 public:
  static constexpr size_t kNone = size_t{1} << 60;

  explicit AllocationCap(size_t bytes);
  ~AllocationCap();

 private:
  int64_t outer_start_;
  int64_t outer_cap_;
};

}  // namespace feedline
