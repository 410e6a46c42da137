#include "base/recycler.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <new>
#include <span>
#include <utility>
#include <vector>

#include "base/fork.h"
#include "base/limits.h"
#include "base/serial_time.h"

namespace feedline::recycler {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

// Large pieces are mappings. The newest of a size is used first, as the likeliest to be in a cache
// still, and the oldest of all is the first to go back to the system.
class LargePieces {
 public:
  // Null if the system has no more.
  char* take(size_t size) {
    {
      const std::lock_guard lock(mutex_);
      if (std::deque<Spare>& spares = by_size_[size]; !spares.empty()) {
        char* data = spares.back().data;
        spares.pop_back();
        bytes_ -= size;
        --count_;
        return data;
      }
    }
    void* data = timed_as(kAddressSpace, [size] {
      return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    });
    if (data == MAP_FAILED) return nullptr;
#ifdef MADV_HUGEPAGE
    if (size >= kHugePage) madvise(data, size, MADV_HUGEPAGE);
#endif
    return static_cast<char*>(data);
  }

  void give(char* data, size_t size) {
    const size_t most_bytes = std::min<size_t>(kMostBytes, memory_limit.get() / 4);
    std::unique_lock lock(mutex_);
    by_size_[size].push_back({data, ++given_});
    bytes_ += size;
    ++count_;
    while (bytes_ > most_bytes || count_ > kMostPieces) {
      const std::span<char> oldest = remove_oldest();
      lock.unlock();
      timed_as(kAddressSpace, [oldest] { munmap(oldest.data(), oldest.size()); });
      lock.lock();
    }
  }

 private:
  static constexpr size_t kMostBytes = size_t{256} << 20;
  // Small batches of several columns are read ahead by the hundred, and then freed in a burst.
  static constexpr size_t kMostPieces = 1024;
  struct Spare {
    char* data;
    uint64_t number;  // In the order in which they were given.
  };

  std::span<char> remove_oldest() {
    auto& [size, spares] = *std::ranges::min_element(by_size_, {}, [](const auto& entry) {
      return entry.second.empty() ? UINT64_MAX : entry.second.front().number;
    });
    const std::span oldest(spares.front().data, size);
    spares.pop_front();
    bytes_ -= size;
    --count_;
    return oldest;
  }

  TimedMutex mutex_{"the lock of the large buffers"};
  std::map<size_t, std::deque<Spare>> by_size_;
  size_t bytes_ = 0;
  size_t count_ = 0;
  uint64_t given_ = 0;
};

// Small pieces come in eight sizes to each doubling, but at least 32 bytes apart.
constexpr int kLeastStepBits = 5;

constexpr int step_bits(size_t size) {
  return std::max(static_cast<int>(std::bit_width(size)) - 4, kLeastStepBits);
}

constexpr size_t size_class(size_t size) {
  const int bits = step_bits(size);
  return size_t{8} * (bits - kLeastStepBits) + (size >> bits);
}

constexpr size_t kSmallSizes = size_class(kLarge);

// The small pieces on their way from the threads that free them to those that allocate them.
class SharedPieces {
 public:
  // Fills the start of `pieces`, and says how far.
  size_t take(size_t size, std::span<char*> pieces) {
    const std::lock_guard lock(mutex_);
    std::vector<char*>& spares = by_class_[size_class(size)];
    const size_t count = std::min(pieces.size(), spares.size());
    std::ranges::copy(std::span(spares).last(count), pieces.begin());
    spares.resize(spares.size() - count);
    bytes_ -= count * size;
    return count;
  }

  void give(size_t size, std::span<char* const> pieces) {
    const size_t most_bytes = std::min<size_t>(kMostBytes, memory_limit.get() / 32);
    std::unique_lock lock(mutex_);
    std::vector<char*>& spares = by_class_[size_class(size)];
    spares.insert(spares.end(), pieces.begin(), pieces.end());
    bytes_ += pieces.size() * size;
    if (bytes_ <= most_bytes) return;
    // All of them go, or sizes that are no longer used would keep their room for ever.
    const auto surplus = std::exchange(by_class_, {});
    bytes_ = 0;
    lock.unlock();
    for (const std::vector<char*>& each : surplus) std::ranges::for_each(each, std::free);
  }

 private:
  static constexpr size_t kMostBytes = size_t{32} << 20;

  TimedMutex mutex_{"the lock of the small buffers"};
  std::array<std::vector<char*>, kSmallSizes> by_class_;
  size_t bytes_ = 0;
};

// A thread's own small pieces. Using them takes no lock, and does not touch their memory.
class OwnPieces : NotCopyable {
 public:
  // Null once the thread is ending.
  static OwnPieces* of_this_thread() {
    if (has_ended_) return nullptr;
    thread_local OwnPieces pieces;
    return &pieces;
  }

  ~OwnPieces() {
    has_ended_ = true;
    for (Stack& stack : stacks_) std::for_each_n(stack.pieces.begin(), stack.count, std::free);
  }

  // Null if there is none to spare.
  char* take(size_t size) {
    auto& [count, pieces] = stacks_[size_class(size)];
    if (count == 0) count = per_process<SharedPieces>().take(size, {pieces.data(), at_once(size)});
    return count == 0 ? nullptr : pieces[--count];
  }

  void give(char* data, size_t size) {
    auto& [count, pieces] = stacks_[size_class(size)];
    if (const size_t half = at_once(size); count == 2 * half) {
      per_process<SharedPieces>().give(size, {pieces.data(), half});
      std::copy_n(&pieces[half], half, pieces.begin());
      count = half;
    }
    pieces[count++] = data;
  }

 private:
  static constexpr size_t kMostAtOnce = 16;
  struct Stack {
    size_t count;
    std::array<char*, 2 * kMostAtOnce> pieces;
  };

  // How many are passed on or fetched together.
  static size_t at_once(size_t size) {
    return std::min(kLarge >> (std::bit_width(size) - 1) >> 1, kMostAtOnce);
  }

  static inline thread_local bool has_ended_ = false;
  std::vector<Stack> stacks_{kSmallSizes};
};

}  // namespace

size_t round_up(size_t size) {
  const size_t step = size < kLarge ? size_t{1} << step_bits(size) : std::bit_floor(size) / 4;
  return (size + step - 1) & -step;
}

char* take(size_t size) {
  char* data = nullptr;
  if (size >= kLarge) {
    data = per_process<LargePieces>().take(size);
  } else {
    if (OwnPieces* own = OwnPieces::of_this_thread()) data = own->take(size);
    if (data == nullptr) data = static_cast<char*>(std::malloc(size));
  }
  if (data == nullptr) throw std::bad_alloc();
  return data;
}

void give(char* data, size_t size) noexcept {
  if (size >= kLarge) {
    per_process<LargePieces>().give(data, size);
  } else if (OwnPieces* own = OwnPieces::of_this_thread()) {
    own->give(data, size);
  } else {
    std::free(data);
  }
}

}  // namespace feedline::recycler
