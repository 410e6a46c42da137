#include "record/byte_source.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/cancel.h"

namespace feedline {
namespace {

constexpr size_t kSmallestChunk = size_t{16} << 10;

}  // namespace

const Chunk& BufferedSource::peek(size_t need) {
  while (chunk_.bytes.size() < need && !ended_) {
    check_cancelled();
    const size_t held = chunk_.bytes.size();
    if (room_ == 0) {
      const size_t step = std::min(chunk_size_, std::max(ReaderShare::bytes(), kSmallestChunk));
      const size_t size = std::max(held + step, std::min(need, held * 4));
      Buffer buffer = allocate_buffer(size);
      copy_bytes(buffer.data, chunk_.bytes.data(), held);
      chunk_ = {{buffer.data, held}, std::move(buffer.owner)};
      free_ = buffer.data + held;
      room_ = size - held;
    }
    const size_t count = read(free_, room_);
    ended_ = count == 0;
    free_ += count;
    room_ -= count;
    chunk_.bytes = {chunk_.bytes.data(), held + count};
  }
  return chunk_;
}

}  // namespace feedline
