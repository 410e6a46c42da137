// Operations that give a part of each string, without a copy.
#include <algorithm>

#include "base/utf8.h"
#include "ops/axes.h"
#include "ops/math/broadcast.h"
#include "ops/math/walk.h"
#include "ops/strings/items.h"

namespace feedline {
namespace {

// Where character number `count` starts, or the end.
size_t skip_characters(std::string_view text, int64_t count) {
  size_t at = 0;
  for (; count > 0 && at < text.size(); --count) {
    while (++at < text.size() && is_continuation(text[at])) continue;
  }
  return at;
}

std::string_view part_of(std::string_view text, int64_t position, int64_t length, bool characters) {
  const int64_t size = std::ssize(text) -
                       (characters ? std::count_if(text.begin(), text.end(), is_continuation) : 0);
  if (position < -size || position > size) {
    invalid("substr cannot start at ", position, " in a string of length ", size, ": ", quote(text),
            ".");
  }
  if (position < 0) position += size;
  // A negative length in bytes reaches the end.
  if (!characters) return text.substr(position, length < 0 ? text.size() : length);
  text.remove_prefix(skip_characters(text, position));
  return text.substr(0, skip_characters(text, length));
}

// Takes strings, and positions and lengths of int32 or int64.
Columns substr(const Call& call, const Attr& attrs) {
  const bool characters = attrs["characters"].flag();
  Column result = allocate_rows(DType::kString, call.rows, false, [&](int64_t row) {
    if (call[1].shape(row) != call[2].shape(row)) {
      invalid("pos and len must have one shape, not ", call[1].shape(row), " and ",
              call[2].shape(row), ".");
    }
    return broadcast_shapes(call[0].shape(row), call[1].shape(row));
  });
  for (int64_t row = 0; row < call.rows; ++row) {
    if (result.size(row) == 0) continue;
    if (call[1].size(row) == 1) {
      const int64_t position = integer_at(call[1], row, 0);
      const int64_t length = integer_at(call[2], row, 0);
      auto* to = result.mutable_data<std::string_view>(row);
      for (const std::string_view text : call[0].items<std::string_view>(row)) {
        *to++ = part_of(text, position, length, characters);
      }
      continue;
    }
    Walk string;
    Walk range;
    string.add_broadcast_axes(call[0].shape(row), result.shape(row));
    range.add_broadcast_axes(call[1].shape(row), result.shape(row));
    for (int64_t item = 0; item < result.size(row); ++item, string.advance(1), range.advance(1)) {
      result.mutable_data<std::string_view>(row)[item] =
          part_of(call[0].data<std::string_view>(row)[string.place()],
                  integer_at(call[1], row, range.place()), integer_at(call[2], row, range.place()),
                  characters);
    }
  }
  return {result};
}

Columns strip(const Call& call) {
  return {map_items(call[0], DType::kString, [](std::string_view text) { return stripped(text); })};
}

const Registration kSubstr("substr", with_attrs(substr), {Layout::kAny});
const Registration kStrip("string_strip", stateless(strip), {Layout::kAny});

}  // namespace
}  // namespace feedline
