#include "base/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <new>
#include <utility>

#include "base/bytes.h"
#include "base/fork.h"
#include "base/limits.h"

namespace feedline {
namespace {

constexpr size_t kSmallestRecycled = size_t{64} << 10;
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kLargestBuffer = size_t{1} << 46;

#ifdef FEEDLINE_SANITIZED
constexpr bool kExact = true;  // Spare bytes and recycling would hide overruns and stale views.
#else
constexpr bool kExact = false;
#endif

// Freed buffers, newest last: that one is the likeliest to be in a cache still.
class Recycler {
 public:
  // Null if the system has no more.
  char* take(size_t size) {
    {
      const std::lock_guard lock(mutex_);
      const auto found = std::find_if(spare_.rbegin(), spare_.rend(),
                                      [size](const Spare& spare) { return spare.size == size; });
      if (found != spare_.rend()) {
        char* data = found->data;
        spare_.erase(std::next(found).base());
        bytes_ -= size;
        return data;
      }
    }
    void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) return nullptr;
#ifdef MADV_HUGEPAGE
    if (size >= kHugePage) madvise(data, size, MADV_HUGEPAGE);
#endif
    return static_cast<char*>(data);
  }

  void give(char* data, size_t size) {
    const size_t most_bytes = std::min<size_t>(kMostBytes, memory_limit.get() / 4);
    const std::lock_guard lock(mutex_);
    spare_.push_back({data, size});
    bytes_ += size;
    while (bytes_ > most_bytes || spare_.size() > kMostBuffers) {
      munmap(spare_.front().data, spare_.front().size);
      bytes_ -= spare_.front().size;
      spare_.pop_front();
    }
  }

 private:
  static constexpr size_t kMostBytes = size_t{256} << 20;
  // Small batches of several columns are read ahead by the hundred, and then freed in a burst.
  static constexpr size_t kMostBuffers = 1024;
  struct Spare {
    char* data;
    size_t size;
  };

  std::mutex mutex_;
  std::deque<Spare> spare_;
  size_t bytes_ = 0;
};

// Four sizes to each doubling, so that buffers of nearly the same size serve for each other.
size_t round_to_size_class(size_t size) {
  const size_t step = std::bit_floor(size) / 4;
  return (size + step - 1) / step * step;
}

class Allocation final : public Memory {
 public:
  explicit Allocation(size_t size) : size_(size_for(size)) {
    count_allocation(size_);
    data_ = obtain();
    if (data_ != nullptr) return;
    count_release(size_);
    throw std::bad_alloc();
  }
  ~Allocation() override {
    count_release(size_);
    if (is_recycled()) {
      per_process<Recycler>().give(data_, size_);
    } else {
      std::free(data_);
    }
  }

  char* aligned() const { return data_ + (-reinterpret_cast<uintptr_t>(data_) % kAlignment); }
  size_t own_bytes() const override { return size_; }

 private:
  static size_t size_for(size_t size) {
    if (kExact) return size;
    // Aligning by hand is several times faster than the C library's aligned allocation.
    return size + kAlignment < kSmallestRecycled
               ? size + kAlignment
               : round_to_size_class(std::max(size, kSmallestRecycled));
  }

  bool is_recycled() const { return !kExact && size_ >= kSmallestRecycled; }

  char* obtain() const {
    if (is_recycled()) return per_process<Recycler>().take(size_);
    if (!kExact) return static_cast<char*>(std::malloc(size_));
    void* data = nullptr;
    return posix_memalign(&data, kAlignment, size_) == 0 ? static_cast<char*>(data) : nullptr;
  }

  size_t size_;
  char* data_ = nullptr;
};

}  // namespace

Buffer allocate_buffer(size_t size) {
  if (size > kLargestBuffer) throw std::bad_alloc();
  auto allocation = std::make_shared<const Allocation>(size);
  char* data = allocation->aligned();
  return {data, std::move(allocation)};
}

char* Arena::allocate(size_t size) {
  if (size > room_ || next_ == nullptr) {
    const size_t room = std::max(size, std::clamp<size_t>(total_, 128, size_t{1} << 20));
    Buffer buffer = allocate_buffer(room);
    buffers_.push_back(std::move(buffer.owner));
    next_ = buffer.data;
    room_ = room;
    total_ += room;
  }
  room_ -= size;
  return std::exchange(next_, next_ + size);
}

std::string_view Arena::copy(std::string_view bytes) {
  char* data = allocate(bytes.size());
  copy_bytes(data, bytes.data(), bytes.size());
  return {data, bytes.size()};
}

Owner Arena::release() { return own_all(std::exchange(*this, Arena()).buffers_); }

}  // namespace feedline
