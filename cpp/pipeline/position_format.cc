#include "pipeline/position_format.h"

#include <algorithm>
#include <vector>

#include "tensor/block.h"

namespace feedline {
namespace {

// Far more stages than any pipeline has one after another, and few enough for the stack.
constexpr int kDeepestPosition = 2000;
constexpr size_t kLongestKind = 64;
constexpr size_t kUsualBytes = 1000;
constexpr uint64_t kEndedFlag = 1;
constexpr uint64_t kMixedFlag = 2;

class PositionWriter {
 public:
  void write(const Position& position) {
    const Cursor* cursor = position.cursor.get();
    cursor == nullptr ? put(0) : put_kind(cursor->kind);
    put(position.skip);
    put(position.faults);
    put((position.ended ? kEndedFlag : 0) | (position.is_mixed() ? kMixedFlag : 0));
    if (cursor == nullptr) return;
    put(cursor->numbers.size());
    for (const int64_t number : cursor->numbers) {
      put(static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63));
    }
    put_text(cursor->bytes);
    put(cursor->inputs.size());
    for (const Position& input : cursor->inputs) write(input);
  }

  std::string bytes;

 private:
  void put(uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
    bytes += static_cast<char>(number);
  }

  void put_text(std::string_view text) {
    put(text.size());
    bytes += text;
  }

  void put_kind(std::string_view kind) {
    const size_t index = std::ranges::find(kinds_, kind) - kinds_.begin();
    put(index + 1);
    if (index < kinds_.size()) return;
    kinds_.push_back(kind);
    put_text(kind);
  }

  std::vector<std::string_view> kinds_;
};

class PositionReader {
 public:
  explicit PositionReader(std::string_view bytes) : rest_(bytes) {}

  Position read(int depth = 0) {
    if (depth > kDeepestPosition) refuse_position();
    const size_t kind = number(kinds_.size() + 1);
    if (kind > kinds_.size()) kinds_.push_back(*intern_path(std::string(text(kLongestKind))));
    Position position{.skip = static_cast<int64_t>(number(INT64_MAX))};
    position.faults = static_cast<int64_t>(number(INT64_MAX / 2));
    const uint64_t flags = number(kEndedFlag | kMixedFlag);
    position.ended = (flags & kEndedFlag) != 0;
    if (kind == 0) return position;
    Numbers numbers(number(rest_.size()));
    for (int64_t& each : numbers) {
      const uint64_t zigzag = number();
      each = static_cast<int64_t>(zigzag >> 1 ^ -(zigzag & 1));
    }
    const std::string_view bytes = text(SIZE_MAX);
    Positions inputs;
    for (size_t left = number(rest_.size()); left > 0; --left) inputs.push_back(read(depth + 1));
    auto cursor = std::make_shared<Cursor>(kinds_[kind - 1], std::move(numbers), std::move(inputs));
    cursor->bytes = bytes;
    cursor->is_mixed = (flags & kMixedFlag) != 0;
    position.cursor = std::move(cursor);
    return position;
  }

  bool is_done() const { return rest_.empty(); }

 private:
  uint64_t number(uint64_t most = UINT64_MAX) {
    uint64_t found = 0;
    for (int shift = 0;; shift += 7) {
      if (rest_.empty() || shift > 63) refuse_position();
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      found |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    if (found > most) refuse_position();
    return found;
  }

  std::string_view text(size_t longest) {
    const size_t size = number(longest);
    if (size > rest_.size()) refuse_position();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::string_view rest_;
  std::vector<std::string_view> kinds_;
};

}  // namespace

std::string encode_position(const Position& position) {
  PositionWriter writer;
  writer.bytes.reserve(kUsualBytes);
  writer.write(position);
  return std::move(writer.bytes);
}

Position decode_position(std::string_view bytes) {
  PositionReader reader(bytes);
  Position position = reader.read();
  if (!reader.is_done()) refuse_position();
  return position;
}

}  // namespace feedline
