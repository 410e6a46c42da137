// Strings taken as plain bytes.
#include <algorithm>
#include <array>
#include <cstring>

#include "base/bytes.h"
#include "base/utf8.h"
#include "ops/axes.h"

namespace feedline {
namespace {

template <size_t kWord>
void swap_words(char* bytes, size_t length) {
  for (size_t word = 0; word < length / kWord; ++word) {
    const auto old = load<std::array<char, kWord>>(bytes + word * kWord);
    for (size_t at = 0; at < kWord; ++at) bytes[word * kWord + at] = old[kWord - 1 - at];
  }
}

struct DecodeRaw {
  explicit DecodeRaw(const Attr& attrs)
      : dtype(attrs["dtype"].dtype()),
        swapped(attrs["big_endian"].flag()),
        fixed_length(attrs["fixed_length"].is_none() ? -1 : attrs["fixed_length"].integer()) {}

  // The number of bytes that each string of a row gives.
  size_t length_of(std::span<const std::string_view> strings) const {
    const size_t length = fixed_length >= 0 ? fixed_length
                          : strings.empty() ? 0
                                            : strings[0].size();
    for (size_t index = 0; index < strings.size() && fixed_length < 0; ++index) {
      if (strings[index].size() == length) continue;
      Error error(
          Code::kInvalidArgument,
          join_text("decode_raw needs strings of one length, but found ", length, " and ",
                    strings[index].size(), " bytes. Pass fixed_length to pad or cut them."));
      error.item = static_cast<int64_t>(index);
      throw std::move(error);
    }
    if ((length & (item_size(dtype) - 1)) != 0) {
      invalid("decode_raw cannot divide ", length, " bytes into ", dtype, " values of ",
              item_size(dtype), " bytes each.");
    }
    return length;
  }

  void convert(char* bytes, size_t length) const {
    // C++ allows only 0 and 1 in a bool.
    if (dtype == DType::kBool)
      std::transform(bytes, bytes + length, bytes, [](char byte) { return byte != 0; });
    const bool complex = dtype == DType::kComplex64 || dtype == DType::kComplex128;
    const size_t word = item_size(dtype) / (complex ? 2 : 1);
    if (swapped && word == 2) swap_words<2>(bytes, length);
    if (swapped && word == 4) swap_words<4>(bytes, length);
    if (swapped && word == 8) swap_words<8>(bytes, length);
  }

  // Whether all rows give one shape.
  bool are_alike(const Column& strings) const {
    if (strings.has_cells()) return false;
    if (fixed_length >= 0 || strings.is_constant()) return true;
    if (!strings.is_packed()) return false;
    const std::span all(strings.data<std::string_view>(), strings.rows() * strings.size());
    return std::all_of(all.begin(), all.end(),
                       [all](std::string_view string) { return string.size() == all[0].size(); });
  }

  Column allocate_for(const Column& strings) const {
    const int item_bits = std::countr_zero(item_size(dtype));
    const auto items_in = [&](int64_t row) {
      return static_cast<int64_t>(length_of(strings.items<std::string_view>(row)) >> item_bits);
    };
    const auto shape_of = [&](int64_t row) {
      Shape shape = strings.shape(row);
      shape.push_back(items_in(row));
      return shape;
    };
    return allocate_rows(dtype, strings.rows(), are_alike(strings), shape_of);
  }

  Columns operator()(const Call& call) const {
    Column values = allocate_for(call[0]);
    const bool converts = swapped || dtype == DType::kBool;
    for (int64_t row = 0; row < call.rows; ++row) {
      char* to = values.mutable_data(row);
      const size_t length = values.shape(row)[values.shape(row).rank() - 1] * item_size(dtype);
      for (const std::string_view string : call[0].items<std::string_view>(row)) {
        const size_t present = std::min(string.size(), length);
        copy_bytes(to, string.data(), present);
        if (present < length) std::memset(to + present, 0, length - present);
        if (converts) convert(to, length);
        to += length;
      }
    }
    return {values};
  }

  DType dtype;
  bool swapped;
  int64_t fixed_length;
};

Kernel make_length(const Attr& attrs) {
  return [characters = attrs["characters"].flag()](const Call& call) -> Columns {
    Column lengths = Column::allocate(DType::kInt32, call.rows, call[0].shape());
    const auto* strings = call[0].data<std::string_view>();
    for (int64_t index = 0; index < call.rows * call[0].size(); ++index) {
      const std::string_view string = strings[index];
      const auto starts_character = [](char byte) { return !is_continuation(byte); };
      lengths.mutable_data<int32_t>()[index] = static_cast<int32_t>(
          characters ? std::count_if(string.begin(), string.end(), starts_character)
                     : std::ssize(string));
    }
    return {lengths};
  };
}

const Registration kDecodeRaw("decode_raw", make_kernel<DecodeRaw>, {Layout::kAny});
const Registration kLength("string_length", make_length);

}  // namespace
}  // namespace feedline
