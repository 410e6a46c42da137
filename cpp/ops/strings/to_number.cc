// Numbers from text, the same in every locale.
#include <array>
#include <bit>
#include <charconv>
#include <clocale>
#include <cstdlib>
#include <limits>

#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "base/bytes.h"
#include "base/utf8.h"
#include "ops/strings/items.h"

namespace feedline {
namespace {

template <typename T>
bool parse_integer(std::string_view text, void* to) {
  text = stripped(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, *static_cast<T*>(to));
  return result.ec == std::errc() && result.ptr == end;
}

#ifdef __cpp_lib_to_chars

// Whether a number that no float can hold is too large, rather than too small.
bool is_huge(std::string_view digits, std::chars_format format) {
  long double wide = 0;
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), wide, format);
  // A minus sign can only be the exponent's.
  return result.ec == std::errc() ? wide > 1 : digits.find('-') == std::string_view::npos;
}

template <typename T>
bool parse_magnitude(std::string_view text, T& value) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  if (text.empty() || text[0] == '-' || (hex && text.find_first_of("nN") != text.npos))
    return false;
  const auto format = hex ? std::chars_format::hex : std::chars_format::general;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value, format);
  if (result.ptr != end) return false;
  if (result.ec != std::errc() && is_huge(text, format)) value = std::numeric_limits<T>::infinity();
  return true;
}

#else

// Apple's C++ library has no from_chars for floats. This is slower.
template <typename T>
bool parse_magnitude(std::string_view text, T& value) {
  static const locale_t kPlainLocale = newlocale(LC_ALL_MASK, "C", nullptr);
  if (text.empty() || text[0] <= ' ' || text[0] == '+' || text[0] == '-') return false;
  const std::string terminated(text);
  char* end = nullptr;
  if constexpr (std::is_same_v<T, float>) {
    value = strtof_l(terminated.c_str(), &end, kPlainLocale);
  } else {
    value = strtod_l(terminated.c_str(), &end, kPlainLocale);
  }
  return end == terminated.c_str() + terminated.size();
}

#endif

// Most numbers are a few digits with a point. Where they and the power of ten are exact as doubles,
// one division rounds correctly. Returns false for all else.
template <typename T>
bool parse_short_decimal(std::string_view text, T& value) {
  static constexpr std::array<double, 16> kPowersOfTen = {
      1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  if (text.size() >= kPowersOfTen.size()) return false;
  int64_t digits = 0;
  const auto take_digits = [&] {
    size_t count = 0;
    for (uint8_t digit = 0; count < text.size() && (digit = text[count] - '0') < 10; ++count) {
      digits = 10 * digits + digit;
    }
    text.remove_prefix(count);
    return count;
  };
  if (take_digits() == 0) return false;
  size_t decimals = 0;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    decimals = take_digits();
  }
  const double quotient = static_cast<double>(digits) / kPowersOfTen[decimals];
  // Rounding a second time can go wrong only from exactly halfway between two floats.
  const bool halfway = (std::bit_cast<uint64_t>(quotient) & 0x1FFFFFFF) == 0x10000000;
  value = static_cast<T>(quotient);
  return text.empty() && !(std::is_same_v<T, float> && halfway);
}

template <typename T>
bool parse_real(std::string_view text, void* to) {
  text = stripped(text);
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  T value = 0;
  if (!parse_short_decimal(text, value)) {
    value = 0;
    if (!parse_magnitude(text, value)) return false;
  }
  store(to, negative ? -value : value);
  return true;
}

Kernel make_to_number(const Attr& attrs) {
  const DType dtype = attrs["dtype"].dtype();
  return [dtype, parse = number_parser(dtype)](const Call& call) -> Columns {
    Column numbers = allocate_like(dtype, call[0]);
    const size_t width = item_size(dtype);
    char* to = numbers.mutable_data();
    for_each_item(call[0], [&](std::string_view text) {
      if (!parse(text, to)) invalid(explain_bad_number(text, dtype));
      to += width;
    });
    return {numbers};
  };
}

const Registration kToNumber("string_to_number", make_to_number, {Layout::kAny});

}  // namespace

NumberParser number_parser(DType dtype) {
  switch (dtype) {
    case DType::kInt32:
      return parse_integer<int32_t>;
    case DType::kInt64:
      return parse_integer<int64_t>;
    case DType::kUInt32:
      return parse_integer<uint32_t>;
    case DType::kUInt64:
      return parse_integer<uint64_t>;
    case DType::kFloat32:
      return parse_real<float>;
    case DType::kFloat64:
      return parse_real<double>;
    default:
      invalid("Text cannot be read as ", dtype, ".");
  }
}

std::string explain_bad_number(std::string_view text, DType dtype) {
  const auto has = [text](std::string_view part) { return text.find(part) != text.npos; };
  const char* advice = "";
  if (double real = 0; parse_real<double>(text, &real)) {
    advice =
        " It is not written as a whole number, or is out of range: use a wider or a float type.";
  } else if (has(kByteOrderMark)) {
    advice = " It holds a byte-order mark.";
  } else if (has("\xC2\xA0") || has("\xE2\x80\xAF")) {
    advice = " It holds a no-break space.";
  } else if (has("\xE2\x88\x92")) {
    advice = " Its minus sign is not the ASCII one.";
  } else if (text.find_first_of("0123456789") != text.npos) {
    advice = " A number has a point for decimals, and no thousands separator, unit or currency.";
  }
  return join_text(quote(text), " is not a valid ", dtype, ".", advice);
}

}  // namespace feedline
