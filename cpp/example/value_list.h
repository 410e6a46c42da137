// The values of one Feature message.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "example/wire.h"
#include "tensor/dtype.h"

namespace feedline {

// The numbers are those of Feature's fields.
enum class Kind : uint8_t { kNone, kBytes, kFloat, kInt64 };

DType dtype_of(Kind kind);
Kind kind_of(DType dtype);

// For a second pass over a record that does not find what the first did.
[[noreturn]] void fail_changed();

struct ValueList {
  // Throws if the list is malformed in a way that counting shows.
  int64_t count() const;
  // Writes the `items` that count() gave, or only checks them if `to` is null. Strings are views of
  // `payload`. A mapped file may have changed since: then it may write more, but never past `end`.
  void decode(char* to, int64_t items, const char* end) const;
  // For bytes that cannot change.
  void decode(char* to) const;

  Kind kind = Kind::kNone;
  // Packed floats, packed varints, or the body of a BytesList.
  std::string_view payload;
};

// Accepts every valid encoding, and rewrites into `arena` those that are not one packed list.
ValueList read_any_list(std::string_view feature, Arena& arena);

// The same, quicker for what protobuf libraries write.
inline ValueList read_list(std::string_view feature, Arena& arena) {
  if (feature.empty()) return {};
  std::string_view rest = feature;
  Field list = take_field(rest);
  if (rest.empty() && list.type == WireType::kBytes && list.number <= 3) {
    const auto kind = static_cast<Kind>(list.number);
    if (kind == Kind::kBytes || list.bytes.empty()) return {kind, list.bytes};
    const Field values = take_field(list.bytes);
    if (list.bytes.empty() && values.is(1)) return {kind, values.bytes};
  }
  return read_any_list(feature, arena);
}

// An entry of a map from strings to messages.
struct MapEntry {
  std::string_view key;
  // Never null. Unless it is empty, kReadableBefore bytes before it may be read.
  std::string_view value;
};

// The tags and lengths of an entry and of its value.
inline constexpr size_t kReadableBefore = 4;

// Accepts every valid encoding. Repeated values are joined in `arena`, which merges them.
MapEntry read_any_map_entry(std::string_view entry, Arena& arena);

// The same, quicker for a key followed by a value.
inline MapEntry read_map_entry(std::string_view entry, Arena& arena) {
  std::string_view rest = entry;
  if (!rest.empty()) {
    const Field key = take_field(rest);
    if (key.is(1) && !rest.empty()) {
      const Field value = take_field(rest);
      if (value.is(2) && rest.empty()) return {key.bytes, value.bytes};
    }
  }
  return read_any_map_entry(entry, arena);
}

}  // namespace feedline
