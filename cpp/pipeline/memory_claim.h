// The process's account of what has been read ahead, which `memory_limit` bounds.
#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

#include "base/fork.h"
#include "base/limits.h"
#include "base/not_copyable.h"

namespace feedline {

class MemoryClaim : NotCopyable {
 public:
  // Prefetching may take only half, so that an idle iterator cannot make the others work serially.
  static bool has_room(size_t bytes, bool for_prefetch) {
    return claimed() + bytes <= memory_limit.get() / (for_prefetch ? 2 : 1);
  }

  MemoryClaim() = default;
  ~MemoryClaim() { set(0); }

  size_t bytes() const { return bytes_; }
  void set(size_t bytes) { claimed() += bytes - std::exchange(bytes_, bytes); }

 private:
  struct Account {
    std::atomic<size_t> bytes{0};
  };
  static std::atomic<size_t>& claimed() { return per_process<Account>().bytes; }

  size_t bytes_ = 0;
};

}  // namespace feedline
