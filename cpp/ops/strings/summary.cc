// A whole tensor as one string, in nested brackets.
#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "ops/strings/items.h"

namespace feedline {
namespace {

template <typename T>
void append_item(std::string& text, T value) {
  std::array<char, 32> digits{};
  char* const first = digits.data();
  char* const last = first + digits.size();
  if constexpr (std::is_floating_point_v<T>) {
    // The digits that the dtype is sure of, or else enough to tell the value from its neighbours.
    const auto format = std::chars_format::general;
    char* end = std::to_chars(first, last, value, format, std::numeric_limits<T>::digits10).ptr;
    const NumberParser parse = number_parser(sizeof(T) == 4 ? DType::kFloat32 : DType::kFloat64);
    if (T read = 0; !parse({first, end}, &read) || read != value) {
      end = std::to_chars(first, last, value, format, std::numeric_limits<T>::max_digits10).ptr;
    }
    text.append(first, end);
  } else {
    text.append(first, std::to_chars(first, last, value).ptr);
  }
}

// In quotes, with C's escapes.
void append_item(std::string& text, std::string_view value) {
  constexpr std::string_view kSpecial = "\n\r\t\"'\\";
  constexpr std::string_view kLetters = "nrt\"'\\";
  text += '"';
  for (const char byte : value) {
    const auto code = static_cast<uint8_t>(byte);
    if (const size_t at = kSpecial.find(byte); at != std::string_view::npos) {
      text += {'\\', kLetters[at]};
    } else if (code < ' ' || code == 0x7F) {
      text += '\\';
      for (const int shift : {6, 3, 0}) text += static_cast<char>('0' + (code >> shift & 7));
    } else {
      text += byte;
    }
  }
  text += '"';
}

// `shape` is that of the part at `items`, which lies `depth` axes down.
template <typename T>
void append_tensor(std::string& text, const T* items, const Shape& shape, int depth, int64_t edge) {
  if (shape.rank() == 0) return append_item(text, *items);
  const Shape inner = shape.from(1);
  text += '[';
  for (int64_t at = 0; at < shape[0]; ++at) {
    if (at > 0 || edge == 0) {
      text.append(inner.rank(), '\n').append(inner.rank() == 0 ? 1 : depth + 1, ' ');
    }
    if (at == edge && shape[0] > 2 * edge) {
      text += "...";
      at = shape[0] - edge - 1;
    } else {
      append_tensor(text, items + at * inner.size(), inner, depth + 1, edge);
    }
  }
  text += ']';
}

template <typename T>
Column summaries_of(const Column& input, int64_t edge) {
  Column result = Column::allocate(DType::kString, input.rows(), {});
  Arena arena;
  std::string text;
  for (int64_t row = 0; row < input.rows(); ++row) {
    text.clear();
    const int64_t size = input.size(row);
    append_tensor(text, input.data<T>(row), input.shape(row), 0,
                  edge < 0 ? size : std::min(edge, size));
    *result.mutable_data<std::string_view>(row) = arena.copy(text);
  }
  result.set_referents(arena.release());
  return result;
}

// "edge" is how many entries to show at each end of an axis, or -1 for all.
Columns summarise(const Call& call, const Attr& attrs) {
  const int64_t edge = attrs["edge"].integer();
  switch (call[0].dtype()) {
    case DType::kString:
      return {summaries_of<std::string_view>(call[0], edge)};
    case DType::kInt64:
      return {summaries_of<int64_t>(call[0], edge)};
    case DType::kUInt64:
      return {summaries_of<uint64_t>(call[0], edge)};
    case DType::kFloat32:
      return {summaries_of<float>(call[0], edge)};
    case DType::kFloat64:
      return {summaries_of<double>(call[0], edge)};
    default:
      invalid("format cannot write ", call[0].dtype(), ".");
  }
}

const Registration kSummarise("summarise", with_attrs(summarise), {Layout::kAny});

}  // namespace
}  // namespace feedline
