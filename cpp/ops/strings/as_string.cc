// Text from numbers, as printf writes it in the C locale.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>

#include "ops/strings/items.h"

namespace feedline {
namespace {

// Takes bool, string, int64, uint64, float64 and complex128.
class AsString {
 public:
  explicit AsString(const Attr& attrs)
      : precision_(attrs["precision"].integer() < 0 ? 6 : attrs["precision"].integer()),
        width_(std::max<int64_t>(attrs["width"].integer(), 0)),
        flag_(attrs["fill"].text()[0]),
        format_(attrs["scientific"].flag() ? std::chars_format::scientific
                : attrs["shortest"].flag() ? std::chars_format::general
                                           : std::chars_format::fixed) {}

  Columns operator()(const Call& call) const {
    switch (call[0].dtype()) {
      case DType::kBool:
        return {written<bool>(call[0])};
      case DType::kString:
        return {written<std::string_view>(call[0])};
      case DType::kInt64:
        return {written<int64_t>(call[0])};
      case DType::kUInt64:
        return {written<uint64_t>(call[0])};
      case DType::kFloat64:
        return {written<double>(call[0])};
      case DType::kComplex128:
        return {written<std::array<double, 2>>(call[0])};
      default:
        invalid("as_string cannot write ", call[0].dtype(), ".");
    }
  }

 private:
  template <typename T>
  Column written(const Column& input) const {
    return make_strings<T>(input, [&](const T& value, StringWriter& text) { append(text, value); });
  }

  void append_padded(StringWriter& text, std::string_view sign, std::string_view body,
                     bool takes_zeros) const {
    const size_t padding = width_ - std::min(width_, sign.size() + body.size());
    const bool zeros = flag_ == '0' && takes_zeros;
    if (!zeros && flag_ != '-') text.append(padding, ' ');
    text += sign;
    if (zeros) text.append(padding, '0');
    text += body;
    if (flag_ == '-') text.append(padding, ' ');
  }

  void append_signed(StringWriter& text, std::string_view digits, bool takes_zeros) const {
    const bool negative = digits.starts_with('-');
    const char* sign = negative ? "-" : flag_ == '+' ? "+" : flag_ == ' ' ? " " : "";
    append_padded(text, sign, digits.substr(negative ? 1 : 0), takes_zeros);
  }

  void append(StringWriter& text, bool value) const {
    text += std::string_view(value ? "true" : "false");
  }
  void append(StringWriter& text, std::string_view value) const {
    append_padded(text, "", value, false);
  }
  template <std::integral T>
  void append(StringWriter& text, T value) const {
    constexpr size_t kLongest = 20;
    if (width_ == 0 && flag_ != '+' && flag_ != ' ') {
      char* const to = text.reserve(kLongest);
      return text.advance(std::to_chars(to, to + kLongest, value).ptr);
    }
    const std::string digits = std::to_string(value);
    std::is_signed_v<T> ? append_signed(text, digits, true) : append_padded(text, "", digits, true);
  }
  void append(StringWriter& text, double value) const {
    constexpr size_t kLongestWholePart = 320;
    std::array<char, kLongestWholePart + 64> usual;
    std::vector<char> large(precision_ > 64 ? kLongestWholePart + precision_ : 0);
    const std::span<char> room = large.empty() ? std::span<char>(usual) : large;
    const char* end = std::to_chars(room.data(), room.data() + room.size(), value, format_,
                                    static_cast<int>(precision_))
                          .ptr;
    append_signed(text, {room.data(), end}, std::isfinite(value));
  }
  void append(StringWriter& text, const std::array<double, 2>& value) const {
    append(text += '(', value[0]);
    append(text += ',', value[1]);
    text += ')';
  }

  size_t precision_;
  size_t width_;
  char flag_;
  std::chars_format format_;
};

const Registration kAsString("as_string", make_kernel<AsString>, {Layout::kAny});

}  // namespace
}  // namespace feedline
