#include "record/frame_finder.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/cancel.h"
#include "base/limits.h"
#include "record/crc32c_internal.h"

namespace feedline {
namespace {

constexpr size_t kBytesBetweenCancelChecks = size_t{1} << 20;
constexpr size_t kLongestVarint = 5;
constexpr char kFirstField = 0x0A;

// Takes a protobuf field that has a length and one of the first numbers, up to its value.
std::optional<size_t> take_field_start(std::string_view& bytes) {
  if (bytes.empty() || (bytes[0] & 0xE7) != 2 || bytes[0] == 2) return std::nullopt;
  size_t length = 0;
  for (size_t at = 1; at < std::min(bytes.size(), kLongestVarint + 1); ++at) {
    length |= static_cast<size_t>(bytes[at] & 0x7F) << (7 * (at - 1));
    if ((bytes[at] & 0x80) == 0) {
      bytes.remove_prefix(at + 1);
      return length;
    }
  }
  return std::nullopt;
}

bool is_fields(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::optional<size_t> length = take_field_start(bytes);
    if (!length || *length > bytes.size()) return false;
    bytes.remove_prefix(*length);
  }
  return true;
}

bool is_printable(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char byte) {
    return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\r' || byte == '\t';
  });
}

// Runs of frames in damaged bytes, and the signs that a run is a file stored inside a record.
// These functions accept any bytes.

// The first valid header from `from` on, or else the size of `bytes`.
size_t next_header(std::string_view bytes, size_t from = 0) {
  for (size_t at = from; at < bytes.size(); ++at) {
    if (starts_frame(bytes, at)) return at;
    if (at % kBytesBetweenCancelChecks == 0) check_cancelled();
  }
  return bytes.size();
}

FrameRun run_at(std::string_view bytes, size_t start, size_t most_frames = SIZE_MAX) {
  FrameRun run{start, start, start};
  for (; run.frames < most_frames && starts_frame(bytes, run.end); ++run.frames) {
    run.last = run.end;
    run.end += kEmptyFrame + load<uint64_t>(bytes.data() + run.end);
  }
  return run;
}

// The size of the largest intact frame whose payload holds a frame, or 0.
size_t largest_holder(std::string_view bytes) {
  size_t largest = 0;
  for (size_t at = next_header(bytes); at < bytes.size();) {
    const size_t length = load<uint64_t>(bytes.data() + at);
    if (at + kEmptyFrame + length > bytes.size()) break;
    const std::string_view payload = bytes.substr(at + kHeaderSize, length);
    const FrameRun inner = run_at(payload, next_header(payload), 1);
    if (inner.frames > 0 && inner.end <= length && has_intact_payload(bytes.data() + at, length)) {
      largest = std::max(largest, length + kEmptyFrame);
    }
    at = next_header(bytes, at + kEmptyFrame + length);
  }
  return largest;
}

// If `before` ends as an Example does just ahead of a bytes value: that value's size. Else 0.
size_t announced_value(std::string_view before) {
  // The list's field and then the value's, which fills the list.
  for (size_t size = 4; size <= std::min(before.size(), 2 * (kLongestVarint + 1)); ++size) {
    std::string_view fields = before.substr(before.size() - size);
    if (fields[0] != kFirstField) continue;
    const std::optional<size_t> list = take_field_start(fields);
    const size_t value_start = fields.size();
    if (!list || !fields.starts_with(kFirstField)) continue;
    const std::optional<size_t> value = take_field_start(fields);
    if (value && fields.empty() && *list == value_start + *value) return *value;
  }
  return 0;
}

// Whether the run starts with a record of text.
bool starts_with_text(std::string_view bytes, const FrameRun& run) {
  if (run.frames == 0) return false;
  const auto length = load<uint64_t>(bytes.data() + run.start);
  return length > 0 && is_printable(bytes.substr(run.start + kHeaderSize, length));
}

// Whether `gap`, which lies between a run and the next header, looks like the undamaged rest of a
// payload and its footer. Damage leaves noise or one repeated byte instead.
// If the file's records are `texts`, text may just as well be the end of one of them.
bool is_rest_of_record(std::string_view gap, bool texts) {
  if (gap.size() < kFooterSize) return false;
  const std::string_view rest = gap.substr(0, gap.size() - kFooterSize);
  if (is_fields(rest)) return true;
  if (texts) return false;
  // Noise is often text for a byte or two, and a checksum seldom is for four.
  const bool is_filled = rest.substr(0, kHeaderSize).find_first_not_of(rest[0]) == rest.npos;
  return rest.size() > 2 && !is_filled && is_printable(rest) &&
         !is_printable(gap.substr(rest.size()));
}

// How far a stream is held in memory, and how long a run of frames is followed.
constexpr size_t kSearchWindow = size_t{32} << 20;
// So many frames of the following run show what the file's records are like.
constexpr size_t kSampledFrames = 64;
// A file with fewer records is too small to tell that they are text as a rule.
constexpr size_t kFewestTexts = 16;
// Files that one record holds side by side are followed this far.
constexpr size_t kMostJoinedRuns = 8;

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

// Looks for the checksum of the payload so far, with a header or the end behind it. With anything
// else behind it, that is the next damaged header.
std::optional<size_t> size_by_payload(std::string_view bytes, size_t reach, Search search) {
  static constexpr crc::Advance kPastByte(1);
  uint32_t state = crc::kInitialState;
  size_t start = 0;
  for (size_t end = kEmptyFrame; end <= reach; ++end) {
    const char* footer = bytes.data() + end - kFooterSize;
    if (mask_crc(~state) == load<uint32_t>(footer)) {
      if (end == bytes.size() || starts_frame(bytes, end)) return end;
      // A stored file's first header looks like a payload of eight bytes with its checksum.
      if (search == Search::kCurrent && end - start != kEmptyFrame + sizeof(uint64_t)) {
        state = crc::kInitialState;
        start = end;
        end += kEmptyFrame - 1;
        continue;
      }
    }
    state = state >> 8 ^ kPastByte((state ^ *footer) & 0xFF);
    if (end % kBytesBetweenCancelChecks == 0) check_cancelled();
  }
  return std::nullopt;
}

// The high half of a length is zero.
bool is_like_header(std::string_view bytes) {
  return bytes.size() > 4 && bytes.substr(4, 4).find_first_not_of('\0') == bytes.npos;
}

}  // namespace

bool starts_frame(std::string_view bytes, size_t at) {
  if (at + kHeaderSize > bytes.size()) return false;
  const char* header = bytes.data() + at;
  const auto length = load<uint64_t>(header);
  // Most bytes fail the first test, and zeros the second.
  return length < kImpossibleLength && (length | load<uint32_t>(header + 8)) != 0 &&
         is_valid_header(header);
}

bool has_intact_payload(const char* header, size_t length) {
  const char* payload = header + kHeaderSize;
  return frame_checksum(payload, length) == load<uint32_t>(payload + length);
}

bool has_recoverable_header(std::string_view bytes) {
  uint64_t wasted = 0;
  return size_by_header(bytes, wasted).has_value();
}

FrameFinder::Window FrameFinder::look(ByteSource& source) const {
  if (search_ == Search::kFirstRelease && source.peek(0).mapped) {
    return {source.peek(SIZE_MAX).bytes, true};
  }
  std::string_view bytes = source.peek(0).bytes;
  try {
    // Twice as much, or each step forward would copy the whole window.
    if (bytes.size() <= kSearchWindow) bytes = source.peek(2 * kSearchWindow).bytes;
  } catch (const Error& error) {
    // The reader meets a damaged stream again, in its turn.
    if (error.blame != Blame::kData) throw;
    bytes = source.peek(0).bytes;
  }
  return {bytes.substr(0, kSearchWindow), bytes.size() <= kSearchWindow};
}

void FrameFinder::begin_search(const Window& window, Past past) {
  past_ = past;
  allowance_ = 2 * kSearchWindow + past.bytes;
  if (!findings_.largest_holder && search_ == Search::kCurrent)
    findings_.largest_holder = largest_holder(window.bytes);
}

std::optional<size_t> FrameFinder::damaged_frame_size(std::string_view bytes) {
  if (findings_.wasted_on_headers < allowance_) {
    if (const auto size = size_by_header(bytes, findings_.wasted_on_headers)) return size;
  }
  const std::string_view near = bytes.substr(0, kSearchWindow);
  const size_t reach = findings_.wasted_on_payloads < allowance_ ? near.size() : next_header(near);
  if (const auto size = size_by_payload(bytes, reach, search_)) return size;
  findings_.wasted_on_payloads += reach;
  return std::nullopt;
}

// A payload of eight bytes and its checksum make a valid header, which leads nowhere.
bool FrameFinder::is_lone_header(const Window& window) {
  const auto length = load<uint64_t>(window.bytes.data());
  if (length + kEmptyFrame > window.bytes.size())
    return window.ends || length > max_record_size.get();
  if (starts_frame(window.bytes, length + kEmptyFrame) ||
      findings_.wasted_on_headers >= allowance_ ||
      has_intact_payload(window.bytes.data(), length)) {
    return false;
  }
  findings_.wasted_on_headers += length;
  return true;
}

// Whether its records are far smaller or larger than the others. A few may be so by chance.
bool FrameFinder::is_out_of_character(const FrameRun& run, const FrameRun& following) const {
  const auto others = static_cast<double>(past_.records + following.frames);
  if (others == 0) return false;
  const double usual = static_cast<double>(past_.bytes + following.end - following.start) / others;
  const auto frames = static_cast<double>(run.frames);
  const double own = static_cast<double>(run.end - run.start) / frames;
  return std::max(own / usual, usual / own) > 4 + 128 / (frames * frames);
}

std::optional<size_t> FrameFinder::stored_size(const Window& window) {
  const std::string_view bytes = window.bytes;
  for (size_t start = 0, joined = 0; joined < kMostJoinedRuns; ++joined) {
    const FrameRun run = run_at(bytes, start);
    // Long enough, or cut, or too near the end for a footer to follow.
    if (run.end + (window.ends ? kFooterSize : kEmptyFrame) > bytes.size()) return std::nullopt;
    const size_t next = next_header(bytes, run.end);
    const std::string_view gap = bytes.substr(run.end, next - run.end);
    const bool ends_intact =
        has_intact_payload(bytes.data() + run.last, run.end - run.last - kEmptyFrame);
    // Where records are known to hold files, a run that would fit into one and holds none is such
    // a file. That tells even if damage hides how it ends.
    if (findings_.largest_holder > 0) {
      if (run.last > 2 * *findings_.largest_holder) break;
      if (largest_holder(bytes.substr(0, run.end)) == 0)
        return ends_intact ? run.end : run.last + 1;
    }
    // Damage that starts inside a frame is not the end of a stored file.
    if (!ends_intact) break;
    const bool has_room = gap.size() >= kEmptyFrame || next == bytes.size();
    if (has_room && is_like_header(gap)) break;
    const FrameRun following = run_at(bytes, next, kSampledFrames);
    const bool texts = past_.records + following.frames >= kFewestTexts &&
                       starts_with_text(bytes, run) && starts_with_text(bytes, following);
    if (is_rest_of_record(gap, texts) || is_out_of_character(run, following)) {
      if (damaged_frame_size(bytes.substr(run.end))) break;
      return run.end;
    }
    // So short a gap may lie between two files in one record. Then the second one's end tells.
    if (has_room) break;
    start = next;
  }
  return std::nullopt;
}

std::optional<size_t> FrameFinder::stored_size_in_first_release(const Window& window) {
  const FrameRun run = run_at(window.bytes.substr(0, kSearchWindow), 0);
  if (run.end + kEmptyFrame >= kSearchWindow || run.end + kFooterSize > window.bytes.size() ||
      !has_intact_payload(window.bytes.data() + run.last, run.end - run.last - kEmptyFrame)) {
    return std::nullopt;
  }
  const std::string_view rest = window.bytes.substr(run.end);
  const size_t gap = next_header(rest.substr(0, kEmptyFrame + kHeaderSize - 1));
  const bool has_room = gap >= kEmptyFrame || gap == rest.size();
  if ((has_room && is_like_header(rest)) || damaged_frame_size(rest)) return std::nullopt;
  return run.end;
}

int64_t FrameFinder::pass_damage(ByteSource& source, Past past) {
  const Window first = look(source);
  begin_search(first, past);
  // A mapped record may be longer than the window.
  const std::string_view all = source.peek(0).mapped ? source.peek(SIZE_MAX).bytes : first.bytes;
  if (const auto size = damaged_frame_size(all)) {
    source.consume(*size);
    return static_cast<int64_t>(*size);
  }
  size_t passed = 0;
  size_t announced_end = 0;
  for (size_t step = 1;;) {
    check_cancelled();
    source.consume(step);
    passed += step;
    const Window window = look(source);
    if (window.bytes.empty()) break;
    step = next_header(window.bytes);
    if (step > 0) {
      const size_t value = announced_value(window.bytes.substr(0, step));
      announced_end = std::max(announced_end, passed + step + value);
      // A header may lie across the window's edge.
      if (step == window.bytes.size() && !window.ends) step -= kHeaderSize;
    } else if (is_lone_header(window)) {
      step = 1;
    } else if (search_ == Search::kFirstRelease) {
      step = stored_size_in_first_release(window).value_or(0);
      if (step == 0) break;
    } else if (const FrameRun run = run_at(window.bytes, 0, announced_end > passed ? SIZE_MAX : 1);
               passed + run.end <= announced_end) {
      step = std::min(run.end, window.bytes.size());
    } else if (passed < kHeaderSize && findings_.largest_holder == 0) {
      break;  // No record that could hold a file starts in so few bytes.
    } else {
      step = stored_size(window).value_or(0);
      if (step == 0) break;
    }
  }
  return static_cast<int64_t>(passed);
}

std::optional<size_t> FrameFinder::find_swallowed(ByteSource& source, size_t size, Past past) {
  if (search_ == Search::kFirstRelease) return std::nullopt;
  const Window window = look(source);
  begin_search(window, past);
  const std::string_view reach = window.bytes.substr(0, size + kHeaderSize - 1);
  for (size_t at = next_header(reach, kHeaderSize); at < reach.size();) {
    const Window rest{window.bytes.substr(at), window.ends};
    if (is_lone_header(rest)) {
      at = next_header(reach, at + 1);
      continue;
    }
    const FrameRun run = run_at(window.bytes, at);
    // Without other records that hold files, only this one's own bytes can tell.
    if (findings_.largest_holder == 0) {
      if (run.last - run.start > size) return at;
      if (announced_value(reach.substr(0, at)) > 0) break;
    }
    if (run.end > size && !stored_size(rest)) return at;
    at = next_header(reach, run.end);
  }
  return std::nullopt;
}

}  // namespace feedline
