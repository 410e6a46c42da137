// Text from numbers, as printf writes it in the C locale.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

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
    std::string text;
    return make_strings<T>(input, [&](const T& value, Arena& arena) {
      text.clear();
      append(text, value);
      return arena.copy(text);
    });
  }

  void append_padded(std::string& text, std::string_view sign, std::string_view body,
                     bool takes_zeros) const {
    const size_t padding = width_ - std::min(width_, sign.size() + body.size());
    const bool zeros = flag_ == '0' && takes_zeros;
    if (!zeros && flag_ != '-') text.append(padding, ' ');
    text += sign;
    if (zeros) text.append(padding, '0');
    text += body;
    if (flag_ == '-') text.append(padding, ' ');
  }

  void append_signed(std::string& text, std::string_view digits, bool takes_zeros) const {
    const bool negative = digits.starts_with('-');
    const char* sign = negative ? "-" : flag_ == '+' ? "+" : flag_ == ' ' ? " " : "";
    append_padded(text, sign, digits.substr(negative ? 1 : 0), takes_zeros);
  }

  static void append(std::string& text, bool value) { text += value ? "true" : "false"; }
  void append(std::string& text, std::string_view value) const {
    append_padded(text, "", value, false);
  }
  void append(std::string& text, int64_t value) const {
    append_signed(text, std::to_string(value), true);
  }
  void append(std::string& text, uint64_t value) const {
    append_padded(text, "", std::to_string(value), true);
  }
  void append(std::string& text, double value) const {
    constexpr size_t kLongestWholePart = 320;
    std::string digits(kLongestWholePart + precision_, '\0');
    char* end = digits.data() + digits.size();
    end = std::to_chars(digits.data(), end, value, format_, static_cast<int>(precision_)).ptr;
    append_signed(text, {digits.data(), end}, std::isfinite(value));
  }
  void append(std::string& text, const std::array<double, 2>& value) const {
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
