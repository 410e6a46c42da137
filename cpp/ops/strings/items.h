// What the string kernels share. They take Layout::kAny, so that rows of different lengths, such
// as the words of sentences, still go through in one call.
#pragma once

#include <algorithm>
#include <string_view>

#include "ops/op.h"
#include "ops/strings/string_writer.h"
#include "tensor/rows.h"

namespace feedline {

// Calls `visit` with each item of each row. An error that it throws is told the item's index.
template <typename Item = std::string_view, typename Visit>
void for_each_item(const Column& input, const Visit& visit) {
  int64_t index = 0;
  try {
    for (int64_t row = 0; row < input.rows(); ++row) {
      const std::span<const Item> items = input.items<Item>(row);
      for (index = 0; index < std::ssize(items); ++index) visit(items[index]);
    }
  } catch (Error& error) {
    error.item = index;
    throw;
  }
}

// A column of `convert(item)`, whose type must be that of `dtype`'s items.
template <typename Item = std::string_view, typename Convert>
Column map_items(const Column& input, DType dtype, const Convert& convert) {
  Column result = allocate_like(dtype, input);
  auto* to = result.mutable_data<std::invoke_result_t<Convert, Item>>();
  for_each_item<Item>(input, [&](const Item& item) { *to++ = convert(item); });
  return result;
}

// A column of the strings that `write(item, writer)` writes.
template <typename Item = std::string_view, typename Write>
Column make_strings(const Column& input, const Write& write) {
  StringWriter out;
  Column result = map_items<Item>(input, DType::kString, [&](const Item& item) {
    write(item, out);
    return out.finish();
  });
  result.set_referents(out.release());
  return result;
}

// The owner of strings that lie partly in `arena` and partly in the inputs.
inline Owner own_with_inputs(Arena& arena, const Call& call) {
  std::vector<Owner> owners = {arena.release()};
  for (const Column& input : call.inputs) owners.push_back(input.referents());
  return own_all(std::move(owners));
}

// Joins `part(0)` to `part(count - 1)`.
template <typename Part>
std::string_view joined(int64_t count, std::string_view separator, StringWriter& out,
                        const Part& part) {
  size_t size = count == 0 ? 0 : separator.size() * (count - 1);
  for (int64_t index = 0; index < count; ++index) size += part(index).size();
  char* to = out.reserve(size);
  for (int64_t index = 0; index < count; ++index) {
    if (index > 0) to = copy_text(separator, to);
    to = copy_text(part(index), to);
  }
  out.advance(to);
  return out.finish();
}

inline std::string_view scalar_string(const Column& column, int64_t row, const char* name) {
  if (column.shape(row).rank() != 0) {
    invalid(name, " must be one string, but has the shape ", column.shape(row), ".");
  }
  return *column.data<std::string_view>(row);
}

inline constexpr std::string_view kSpaces = " \t\n\v\f\r";

inline bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

inline std::string_view stripped(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// Writes one item to `to`, or returns false. Spaces may surround the number.
using NumberParser = bool (*)(std::string_view text, void* to);

// For float32, float64 and integers of 32 and 64 bits.
NumberParser number_parser(DType dtype);

// A sentence or two that say why `text` was refused.
std::string explain_bad_number(std::string_view text, DType dtype);

}  // namespace feedline
