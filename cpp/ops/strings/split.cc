// Operations that cut each string into a list of pieces.
//
// Each gives a row's pieces as one vector and then, for each axis of the input ("rank" says how
// many), the int64 lengths of the lists that its entries are.
#include <algorithm>
#include <numeric>

#include "ops/strings/byte_scan.h"
#include "ops/strings/item_buffer.h"
#include "ops/strings/items.h"
#include "ops/strings/unicode.h"

namespace feedline {
namespace {

using Strings = ItemBuffer<std::string_view>;

// Room for a length for each position along the first `axes` axes.
Column allocate_lengths(const Column& input, int axes) {
  std::vector<int64_t> counts(input.rows());
  for (int64_t row = 0; row < input.rows(); ++row) {
    counts[row] = Shape(std::span(input.shape(row).begin(), axes)).size();
  }
  return Column::allocate_ragged(DType::kInt64, counts, {});
}

// The results, with the pieces still to be written. `counts` says how many each string has.
Columns allocate_pieces(const Column& input, int64_t rank, DType dtype,
                        const ItemBuffer<int64_t>& counts) {
  std::vector<int64_t> totals(input.rows());
  const int64_t* next = counts.begin();
  for (int64_t row = 0; row < input.rows(); next += input.size(row++)) {
    if (input.shape(row).rank() != rank) {
      invalid("Strings of unknown rank can be split only if they are a vector, but these have the ",
              "shape ", input.shape(row), ". Declare it with ensure_shape.");
    }
    totals[row] = std::accumulate(next, next + input.size(row), int64_t{0});
  }
  Columns results = {Column::allocate_ragged(dtype, totals, {})};
  for (int axes = 1; axes <= rank; ++axes) {
    Column& lengths = results.emplace_back(allocate_lengths(input, axes));
    if (axes == rank) std::copy(counts.begin(), counts.end(), lengths.mutable_data<int64_t>());
    for (int64_t row = 0; axes < rank && row < input.rows(); ++row) {
      std::fill_n(lengths.mutable_data<int64_t>(row), lengths.size(row), input.shape(row)[axes]);
    }
  }
  return results;
}

// `cut(text, pieces)` appends one string's pieces.
template <typename Piece, typename Cut>
Columns cut_all(const Column& input, int64_t rank, DType dtype, const Cut& cut) {
  ItemBuffer<Piece> pieces;
  ItemBuffer<int64_t> counts;
  for_each_item(input, [&](std::string_view text) {
    const int64_t before = pieces.size();
    cut(text, pieces);
    counts.push_back(pieces.size() - before);
  });
  Columns results = allocate_pieces(input, rank, dtype, counts);
  std::copy(pieces.begin(), pieces.end(), results[0].mutable_data<Piece>());
  return results;
}

// What becomes of pieces, and of strings, that are empty.
enum class Empties : uint8_t { kDropped, kKept, kKeptUnlessWhole };

// Cuts at each of some bytes. It marks them and counts first, so the pieces are written only once.
Columns cut_at_bytes(const Column& input, int64_t rank, const ByteSet& separators,
                     Empties empties) {
  const ByteSet marked = empties == Empties::kDropped ? separators.complement() : separators;
  const auto has_last_piece = [empties](std::string_view text) {
    return empties == Empties::kKept || !text.empty();
  };
  ItemBuffer<uint64_t> all_marks;
  ItemBuffer<int64_t> counts;
  for_each_item(input, [&](std::string_view text) {
    const std::span marks(all_marks.extend(mark_words(text)), mark_words(text));
    marked.mark(text, marks.data());
    counts.push_back(empties == Empties::kDropped ? count_runs(marks)
                                                  : count_marks(marks) + has_last_piece(text));
  });
  Columns results = allocate_pieces(input, rank, DType::kString, counts);
  auto* to = results[0].mutable_data<std::string_view>();
  const uint64_t* next = all_marks.begin();
  for_each_item(input, [&](std::string_view text) {
    const std::span marks(std::exchange(next, next + mark_words(text)), mark_words(text));
    const auto give = [&](size_t start, size_t end) { *to++ = {text.data() + start, end - start}; };
    if (empties == Empties::kDropped) return for_each_run(marks, give);
    size_t start = 0;
    for_each_mark(marks, [&](size_t place) { give(std::exchange(start, place + 1), place); });
    if (has_last_piece(text)) give(start, text.size());
  });
  return results;
}

// `splits` is how many may still be made; a negative number never runs out.
void split_at_spaces(std::string_view text, int64_t splits, Strings& pieces) {
  const auto is_cut = [](char byte) { return is_space(byte); };
  const char* end = text.data() + text.size();
  const char* at = std::find_if_not(text.data(), end, is_cut);
  for (; at != end && splits != 0; --splits) {
    const char* stop = std::find_if(at, end, is_cut);
    pieces.push_back({at, stop});
    at = std::find_if_not(stop, end, is_cut);
  }
  // Unlike Python, TensorFlow gives what follows the last cut even if that is nothing.
  if (splits == 0) pieces.push_back({at, end});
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

Columns split_into_bytes(const Column& input, int64_t rank) {
  ItemBuffer<int64_t> counts;
  for_each_item(input, [&](std::string_view text) { counts.push_back(std::ssize(text)); });
  Columns results = allocate_pieces(input, rank, DType::kString, counts);
  auto* to = results[0].mutable_data<std::string_view>();
  for_each_item(input, [&](std::string_view text) {
    for (const char& byte : text) *to++ = {&byte, 1};
  });
  return results;
}

Kernel make_split(const Attr& attrs) {
  const int64_t most = std::max<int64_t>(attrs["maxsplit"].integer(), -1);
  return [most, rank = attrs["rank"].integer()](const Call& call) {
    const std::string_view separator = scalar_string(call[1], 0, "sep");
    if (most < 0 && separator.empty()) {
      return cut_at_bytes(call[0], rank, ByteSet(kSpaces), Empties::kDropped);
    }
    if (most < 0 && separator.size() == 1) {
      return cut_at_bytes(call[0], rank, ByteSet(separator), Empties::kKept);
    }
    const auto cut = [&](std::string_view text, Strings& pieces) {
      if (separator.empty() && most != 0) return split_at_spaces(text, most, pieces);
      split_at(separator, text, most, pieces);
    };
    return cut_all<std::string_view>(call[0], rank, DType::kString, cut);
  };
}

// Each byte of the second input is a separator. With none, each byte of the text is a piece.
Columns split_at_any(const Call& call, const Attr& attrs) {
  const int64_t rank = attrs["rank"].integer();
  const std::string_view separators = scalar_string(call[1], 0, "sep");
  if (separators.empty()) return split_into_bytes(call[0], rank);
  return cut_at_bytes(call[0], rank, ByteSet(separators),
                      attrs["keep_empty"].flag() ? Empties::kKeptUnlessWhole : Empties::kDropped);
}

Columns bytes_split(const Call& call, const Attr& attrs) {
  return split_into_bytes(call[0], attrs["rank"].integer());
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
  StringWriter out;
  const auto cut = [&](std::string_view text, Strings& pieces) {
    decoder.decode(text, [&](int32_t code, int64_t /*offset*/) {
      encoder.append(out, code);
      pieces.push_back(out.finish());
    });
  };
  Columns results = cut_all<std::string_view>(call[0], rank, DType::kString, cut);
  results[0].set_referents(out.release());
  return results;
}

const Registration kSplit("string_split", make_split, {Layout::kAny, Layout::kShared});
const Registration kSplitAtAny("split_at_any_byte", with_attrs(split_at_any),
                               {Layout::kAny, Layout::kShared});
const Registration kBytesSplit("bytes_split", with_attrs(bytes_split), {Layout::kAny});
const Registration kCharacters("unicode_characters", with_attrs(split_characters), {Layout::kAny});

}  // namespace
}  // namespace feedline
