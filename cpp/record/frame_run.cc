#include "record/frame_run.h"

#include <algorithm>
#include <optional>

#include "base/cancel.h"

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

}  // namespace

bool starts_frame(std::string_view bytes, size_t at) {
  if (at + kHeaderSize > bytes.size()) return false;
  const char* header = bytes.data() + at;
  const auto length = load<uint64_t>(header);
  // Most bytes fail the first test, and zeros the second.
  return length < kImpossibleLength && (length | load<uint32_t>(header + 8)) != 0 &&
         is_valid_header(header);
}

size_t next_header(std::string_view bytes, size_t from) {
  for (size_t at = from; at < bytes.size(); ++at) {
    if (starts_frame(bytes, at)) return at;
    if (at % kBytesBetweenCancelChecks == 0) check_cancelled();
  }
  return bytes.size();
}

bool has_intact_payload(const char* header, size_t length) {
  const char* payload = header + kHeaderSize;
  return frame_checksum(payload, length) == load<uint32_t>(payload + length);
}

FrameRun run_at(std::string_view bytes, size_t start, size_t most_frames) {
  FrameRun run{start, start, start};
  for (; run.frames < most_frames && starts_frame(bytes, run.end); ++run.frames) {
    run.last = run.end;
    run.end += kEmptyFrame + load<uint64_t>(bytes.data() + run.end);
  }
  return run;
}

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

bool starts_with_text(std::string_view bytes, const FrameRun& run) {
  if (run.frames == 0) return false;
  const auto length = load<uint64_t>(bytes.data() + run.start);
  return length > 0 && is_printable(bytes.substr(run.start + kHeaderSize, length));
}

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

}  // namespace feedline
