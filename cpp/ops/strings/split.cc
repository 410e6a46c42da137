// Operations that cut each string into a list of pieces.
//
// Each gives a row's pieces as one vector and then, for each axis of the input ("rank" says how
// many), the int64 lengths of the lists that its entries are.
#include <algorithm>
#include <numeric>

#include "base/bytes.h"
#include "ops/strings/items.h"
#include "ops/strings/unicode.h"

namespace feedline {
namespace {

using Strings = std::vector<std::string_view>;

// Room for a length for each position along the first `axes` axes.
Column allocate_lengths(const Column& input, int axes) {
  std::vector<int64_t> counts(input.rows());
  for (int64_t row = 0; row < input.rows(); ++row) {
    counts[row] = Shape(std::span(input.shape(row).begin(), axes)).size();
  }
  return Column::allocate_ragged(DType::kInt64, counts, {});
}

Columns list_lengths(const Column& input, int rank, const std::vector<int64_t>& innermost) {
  Columns levels;
  for (int axes = 1; axes <= rank; ++axes) {
    Column& lengths = levels.emplace_back(allocate_lengths(input, axes));
    if (axes == rank)
      std::copy(innermost.begin(), innermost.end(), lengths.mutable_data<int64_t>());
    for (int64_t row = 0; axes < rank && row < input.rows(); ++row) {
      std::fill_n(lengths.mutable_data<int64_t>(row), lengths.size(row), input.shape(row)[axes]);
    }
  }
  return levels;
}

// `cut(text, pieces)` appends one string's pieces.
template <typename Piece, typename Cut>
Columns cut_all(const Column& input, int64_t rank, DType dtype, const Cut& cut) {
  std::vector<Piece> pieces;
  std::vector<int64_t> lengths;
  for_each_item(input, [&](std::string_view text) {
    const int64_t before = std::ssize(pieces);
    cut(text, pieces);
    lengths.push_back(std::ssize(pieces) - before);
  });
  std::vector<int64_t> totals(input.rows());
  auto next = lengths.begin();
  for (int64_t row = 0; row < input.rows(); next += input.size(row++)) {
    if (input.shape(row).rank() != rank) {
      invalid("Strings of unknown rank can be split only if they are a vector, but these have the ",
              "shape ", input.shape(row), ". Declare it with ensure_shape.");
    }
    totals[row] = std::accumulate(next, next + input.size(row), int64_t{0});
  }
  Columns results = list_lengths(input, static_cast<int>(rank), lengths);
  Column& values = *results.insert(results.begin(), Column::allocate_ragged(dtype, totals, {}));
  copy_bytes(values.mutable_data(), pieces.data(), pieces.size() * sizeof(Piece));
  return results;
}

// `splits` is how many may still be made; a negative number never runs out.
void split_at_spaces(std::string_view text, int64_t splits, Strings& pieces) {
  const char* end = text.data() + text.size();
  const char* at = std::find_if_not(text.data(), end, is_space);
  for (; at != end && splits != 0; --splits) {
    const char* stop = std::find_if(at, end, is_space);
    pieces.emplace_back(at, stop);
    at = std::find_if_not(stop, end, is_space);
  }
  // Unlike Python, TensorFlow gives what follows the last cut even if that is nothing.
  if (splits == 0) pieces.emplace_back(at, end);
}

void split_at(std::string_view separator, std::string_view text, int64_t splits, Strings& pieces) {
  for (; splits != 0; --splits) {
    const size_t at = separator.size() == 1 ? text.find(separator[0]) : text.find(separator);
    if (at == std::string_view::npos) break;
    pieces.push_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  pieces.push_back(text);
}

void split_into_bytes(std::string_view text, Strings& pieces) {
  for (const char& byte : text) pieces.emplace_back(&byte, 1);
}

Kernel make_split(const Attr& attrs) {
  const int64_t most = std::max<int64_t>(attrs["maxsplit"].integer(), -1);
  return [most, rank = attrs["rank"].integer()](const Call& call) {
    const std::string_view separator = scalar_string(call[1], 0, "sep");
    const auto cut = [&](std::string_view text, Strings& pieces) {
      if (separator.empty() && most != 0) return split_at_spaces(text, most, pieces);
      split_at(separator, text, most, pieces);
    };
    return cut_all<std::string_view>(call[0], rank, DType::kString, cut);
  };
}

// Each byte of the second input is a separator. With none, each byte of the text is a piece.
Columns split_at_any(const Call& call, const Attr& attrs) {
  const bool keeps_empty = attrs["keep_empty"].flag();
  const std::string_view separators = scalar_string(call[1], 0, "sep");
  const auto cut = [&](std::string_view text, Strings& pieces) {
    if (separators.empty() || text.empty()) return split_into_bytes(text, pieces);
    for (size_t start = 0; start <= text.size();) {
      const size_t stop = std::min(text.find_first_of(separators, start), text.size());
      if (keeps_empty || stop > start) pieces.push_back(text.substr(start, stop - start));
      start = stop + 1;
    }
  };
  return cut_all<std::string_view>(call[0], attrs["rank"].integer(), DType::kString, cut);
}

Columns bytes_split(const Call& call, const Attr& attrs) {
  const int64_t rank = attrs["rank"].integer();
  return cut_all<std::string_view>(call[0], rank, DType::kString, split_into_bytes);
}

// "give" says what stands for each character: its "code", its "offset" or its "string".
Columns split_characters(const Call& call, const Attr& attrs) {
  const int64_t rank = attrs["rank"].integer();
  const TextDecoder decoder(attrs);
  const std::string give = attrs["give"].text();
  if (give == "code") {
    return cut_all<int32_t>(call[0], rank, DType::kInt32, [&](auto text, auto& codes) {
      decoder.decode(text, [&](int32_t code, int64_t /*offset*/) { codes.push_back(code); });
    });
  }
  if (give == "offset") {
    return cut_all<int64_t>(call[0], rank, DType::kInt64, [&](auto text, auto& offsets) {
      decoder.decode(text, [&](int32_t /*code*/, int64_t offset) { offsets.push_back(offset); });
    });
  }
  const TextEncoder encoder(attrs);
  Arena arena;
  const auto cut = [&](std::string_view text, Strings& pieces) {
    decoder.decode(text, [&](int32_t code, int64_t /*offset*/) {
      std::string character;
      encoder.append(character, code);
      pieces.push_back(arena.copy(character));
    });
  };
  Columns results = cut_all<std::string_view>(call[0], rank, DType::kString, cut);
  results[0].set_referents(arena.release());
  return results;
}

const Registration kSplit("string_split", make_split, {Layout::kAny, Layout::kShared});
const Registration kSplitAtAny("split_at_any_byte", with_attrs(split_at_any),
                               {Layout::kAny, Layout::kShared});
const Registration kBytesSplit("bytes_split", with_attrs(bytes_split), {Layout::kAny});
const Registration kCharacters("unicode_characters", with_attrs(split_characters), {Layout::kAny});

}  // namespace
}  // namespace feedline
