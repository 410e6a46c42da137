#include "record/frame_finder.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/cancel.h"
#include "base/limits.h"
#include "record/crc32c_internal.h"
#include "record/frame.h"

namespace feedline {
namespace {

constexpr size_t kEmptyFrame = kHeaderSize + kFooterSize;
// How far a stream is held in memory, and how long a run of frames is followed.
constexpr size_t kSearchWindow = size_t{32} << 20;
constexpr size_t kCancelStride = size_t{1} << 20;

bool starts_frame(std::string_view bytes, size_t at) {
  if (bytes.size() - at < kHeaderSize) return false;
  const char* header = bytes.data() + at;
  const auto length = load<uint64_t>(header);
  // Most bytes fail the first test, and zeros the second.
  return length < kImpossibleLength && (length | load<uint32_t>(header + 8)) != 0 &&
         is_valid_header(header);
}

// The size of `bytes` if there is none.
size_t next_header(std::string_view bytes) {
  size_t at = 0;
  for (; at < bytes.size() && !starts_frame(bytes, at); ++at) {
    if (at % kCancelStride == 0) check_cancelled();
  }
  return at;
}

bool has_intact_payload(const char* header, size_t length) {
  const char* payload = header + kHeaderSize;
  return frame_checksum(payload, length) == load<uint32_t>(payload + length);
}

// Each length below 2^32 has a checksum of its own, so either half of a header gives the length.
std::array<uint64_t, 2> lengths_in(const char* header) {
  constexpr uint32_t kBackOverLength = crc::power_of_x(-64);
  const uint32_t state = ~std::rotl(load<uint32_t>(header + 8) - mask_crc(0), 15);
  const uint64_t implied = crc::multiply(state, kBackOverLength) ^ crc::kInitialState;
  const uint64_t stored = load<uint32_t>(header);
  return {std::min(implied, stored), std::max(implied, stored)};
}

std::optional<size_t> size_by_header(std::string_view bytes, uint64_t& wasted) {
  if (bytes.size() < kEmptyFrame) return std::nullopt;
  for (const uint64_t length : lengths_in(bytes.data())) {
    if (length > bytes.size() - kEmptyFrame) break;
    if (has_intact_payload(bytes.data(), length)) return length + kEmptyFrame;
    wasted += length;
  }
  return std::nullopt;
}

// Looks for the checksum of the payload so far, with a header or the end behind it.
std::optional<size_t> size_by_payload(std::string_view bytes, size_t reach) {
  static constexpr crc::Advance kPastByte(1);
  uint32_t state = crc::kInitialState;
  for (size_t end = kEmptyFrame; end <= reach; ++end) {
    const char* footer = bytes.data() + end - kFooterSize;
    if (mask_crc(~state) == load<uint32_t>(footer) &&
        (end == bytes.size() || starts_frame(bytes, end))) {
      return end;
    }
    state = state >> 8 ^ kPastByte((state ^ *footer) & 0xFF);
    if (end % kCancelStride == 0) check_cancelled();
  }
  return std::nullopt;
}

}  // namespace

bool has_mendable_header(std::string_view bytes) {
  uint64_t wasted = 0;
  return size_by_header(bytes, wasted).has_value();
}

FrameFinder::Window FrameFinder::look(ByteSource& source) {
  const Chunk& held = source.peek(0);
  if (held.mapped) return {source.peek(SIZE_MAX).bytes, true};
  if (held.bytes.size() >= kSearchWindow) return {held.bytes, false};
  try {
    // Twice as much, or each step forward would copy the whole window.
    const std::string_view bytes = source.peek(2 * kSearchWindow).bytes;
    return {bytes, bytes.size() < 2 * kSearchWindow};
  } catch (const Error& error) {
    // The reader meets a damaged stream again, in its turn.
    if (error.blame != Blame::kData) throw;
    return {source.peek(0).bytes, true};
  }
}

std::optional<size_t> FrameFinder::damaged_frame_size(const Window& window) {
  if (wasted_on_headers_ < allowance_) {
    if (const auto size = size_by_header(window.bytes, wasted_on_headers_)) return size;
  }
  const std::string_view near = window.bytes.substr(0, kSearchWindow);
  const size_t reach = wasted_on_payloads_ < allowance_ ? near.size() : next_header(near);
  if (const auto size = size_by_payload(window.bytes, reach)) return size;
  wasted_on_payloads_ += reach;
  return std::nullopt;
}

// A payload of eight bytes and its checksum make a valid header, which leads nowhere.
bool FrameFinder::is_lone_header(const Window& window) {
  const auto length = load<uint64_t>(window.bytes.data());
  if (length + kEmptyFrame > window.bytes.size())
    return window.ends || length > max_record_size.get();
  if (starts_frame(window.bytes, length + kEmptyFrame) || wasted_on_headers_ >= allowance_ ||
      has_intact_payload(window.bytes.data(), length)) {
    return false;
  }
  wasted_on_headers_ += length;
  return true;
}

std::optional<size_t> FrameFinder::doubtful_run_size(const Window& window) {
  const std::string_view bytes = window.bytes;
  if (is_lone_header(window)) return 1;
  size_t last = 0;
  size_t end = 0;
  while (starts_frame(bytes, end)) {
    last = end;
    end += kEmptyFrame + load<uint64_t>(bytes.data() + end);
    // Long enough, or cut, or too near the end for a footer to follow.
    if (end + kEmptyFrame >= kSearchWindow || end + kFooterSize > bytes.size()) return std::nullopt;
  }
  // Damage that starts inside a frame is not the end of a stored file.
  if (!has_intact_payload(bytes.data() + last, end - last - kEmptyFrame)) return std::nullopt;
  const std::string_view rest = bytes.substr(end);
  const size_t gap = next_header(rest.substr(0, kEmptyFrame + kHeaderSize - 1));
  const bool has_room = gap >= kEmptyFrame || gap == rest.size();
  const std::string_view high_half = rest.substr(4, 4);
  const bool like_header = !high_half.empty() && high_half.find_first_not_of('\0') == rest.npos;
  if ((has_room && like_header) || damaged_frame_size({rest, window.ends})) return std::nullopt;
  return end;
}

int64_t FrameFinder::pass_damage(ByteSource& source, int64_t offset) {
  allowance_ = 2 * kSearchWindow + offset;
  int64_t passed = 0;
  const auto pass = [&](size_t count) {
    source.consume(count);
    passed += static_cast<int64_t>(count);
  };
  if (const auto size = damaged_frame_size(look(source))) {
    pass(*size);
    return passed;
  }
  for (pass(1);;) {
    check_cancelled();
    const Window window = look(source);
    if (window.bytes.empty()) return passed;
    const size_t start = next_header(window.bytes);
    if (start > 0) {
      // A header may lie across the window's edge.
      pass(start < window.bytes.size() || window.ends ? start : start - kHeaderSize);
    } else if (const auto size = doubtful_run_size(window)) {
      pass(*size);
    } else {
      return passed;
    }
  }
}

}  // namespace feedline
