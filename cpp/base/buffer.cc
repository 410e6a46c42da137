#include "base/buffer.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

#include "base/bytes.h"
#include "base/recycler.h"

namespace feedline {
namespace {

constexpr size_t kLargestBuffer = size_t{1} << 46;

#ifdef FEEDLINE_SANITIZED
constexpr bool kExact = true;  // Spare bytes and recycling would hide overruns and stale views.
#else
constexpr bool kExact = false;
#endif

// Bytes that count against the thread's cap.
class CountedMemory : public Memory {
 public:
  explicit CountedMemory(size_t size) : size_(size) { count_allocation(size_); }
  ~CountedMemory() override { count_release(size_); }

  size_t own_bytes() const final { return size_; }

 private:
  size_t size_;
};

// At least what `allocate_shared` needs for a CountedMemory and its counts.
constexpr size_t kOwnerBytes = 64;

// For `allocate_shared`: puts the owner of a small buffer at the start of the buffer's own piece.
template <typename T>
struct InPiece {
  using value_type = T;

  InPiece(size_t size, char** start) : size(size), start(start) {}
  template <typename Other>
  InPiece(const InPiece<Other>& other) : size(other.size), start(other.start) {}

  T* allocate(size_t /*count*/) {
    static_assert(sizeof(T) <= kOwnerBytes);
    return reinterpret_cast<T*>(*start = recycler::take(size));
  }
  void deallocate(T* owner, size_t /*count*/) {
    recycler::give(reinterpret_cast<char*>(owner), size);
  }
  bool operator==(const InPiece& other) const { return size == other.size; }

  size_t size;
  char** start;  // Only for `allocate`.
};

class Allocation final : public CountedMemory {
 public:
  explicit Allocation(size_t size) : CountedMemory(size), data_(obtain(size)) {}
  ~Allocation() override { kExact ? std::free(data_) : recycler::give(data_, own_bytes()); }

  char* data() const { return data_; }

 private:
  static char* obtain(size_t size) {
    if (!kExact) return recycler::take(size);
    void* data = nullptr;
    if (posix_memalign(&data, kAlignment, size) != 0) throw std::bad_alloc();
    return static_cast<char*>(data);
  }

  char* data_;
};

}  // namespace

Buffer allocate_buffer(size_t size) {
  if (size > kLargestBuffer) throw std::bad_alloc();
  // Aligning by hand is several times faster than the C library's aligned allocation.
  const size_t piece = recycler::round_up(kOwnerBytes + kAlignment + size);
  if (!kExact && piece < recycler::kLarge) {
    char* start = nullptr;
    Owner owner = std::allocate_shared<CountedMemory>(InPiece<CountedMemory>(piece, &start),
                                                      piece - kOwnerBytes);
    start += kOwnerBytes;
    return {start + (-reinterpret_cast<uintptr_t>(start) % kAlignment), std::move(owner)};
  }
  auto allocation = std::make_shared<const Allocation>(
      kExact ? size : recycler::round_up(std::max(size, recycler::kLarge)));
  char* data = allocation->data();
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
