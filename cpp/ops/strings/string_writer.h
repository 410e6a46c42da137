// Builds strings piece by piece in the memory where they will stay, one after another.
#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/buffer.h"
#include "base/short_bytes.h"
#include "base/utf8.h"

namespace feedline {

class StringWriter {
 public:
  // Room for `size` more bytes. `advance` then says how far they were used.
  char* reserve(size_t size) {
    if (size > static_cast<size_t>(end_ - at_) || at_ == nullptr) [[unlikely]] {
      grow(size);
    }
    return at_;
  }
  void advance(char* end) { at_ = end; }

  StringWriter& operator+=(std::string_view text) {
    advance(copy_text(text, reserve(text.size())));
    return *this;
  }
  StringWriter& operator+=(char byte) {
    *reserve(1) = byte;
    ++at_;
    return *this;
  }
  void append_character(int32_t code) { advance(put_character(code, reserve(kLongestCharacter))); }
  void append(size_t count, char byte) { advance(std::fill_n(reserve(count), count, byte)); }

  // Ends the string. Its view lasts as long as the writer, or as what `release` gives.
  std::string_view finish() { return {std::exchange(start_, at_), at_}; }

  Owner release() { return std::exchange(*this, {}).arena_.release(); }

 private:
  [[gnu::noinline]] void grow(size_t size) {
    const std::string_view written(start_, at_);
    const size_t room = std::max(2 * written.size() + size, std::clamp(total_, kLeast, kMost));
    start_ = arena_.allocate(room);
    at_ = copy_text(written, start_);
    end_ = start_ + room;
    total_ += room;
  }

  static constexpr size_t kLeast = 128;
  static constexpr size_t kMost = size_t{1} << 20;

  Arena arena_;
  char* start_ = nullptr;
  char* at_ = nullptr;
  char* end_ = nullptr;
  size_t total_ = 0;
};

}  // namespace feedline
