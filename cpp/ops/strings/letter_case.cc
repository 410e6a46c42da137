// Lower and upper case. Beyond ASCII, the attributes bring Unicode's tables.
#include <algorithm>

#include "base/utf8.h"
#include "ops/strings/items.h"

namespace feedline {
namespace {

// The index of `code` among sorted int32 `codes`, or -1.
int64_t index_of(int32_t code, const Column& codes) {
  const auto items = codes.items<int32_t>();
  const auto found = std::lower_bound(items.begin(), items.end(), code);
  return found != items.end() && *found == code ? found - items.begin() : -1;
}

class ChangeCase {
 public:
  explicit ChangeCase(const Attr& attrs)
      : upper_(attrs["upper"].flag()), unicode_(!attrs["codes"].is_none()) {
    if (!unicode_) return;
    codes_ = attrs["codes"].tensor();
    replacements_ = attrs["replacements"].tensor();
    cased_ = attrs["cased"].tensor();
    ignorable_ = attrs["ignorable"].tensor();
  }

  Columns operator()(const Call& call) const {
    std::string scratch;
    return {make_strings(call[0], [&](std::string_view text, Arena& arena) {
      if (unicode_ &&
          std::any_of(text.begin(), text.end(), [](char byte) { return byte & 0x80; })) {
        change_unicode(text, scratch);
        return arena.copy(scratch);
      }
      char* to = arena.allocate(text.size());
      std::transform(text.begin(), text.end(), to,
                     [upper = upper_](char byte) { return change_ascii(byte, upper); });
      return std::string_view(to, text.size());
    })};
  }

 private:
  static char change_ascii(char byte, bool upper) {
    const bool changes = static_cast<uint8_t>(byte - (upper ? 'a' : 'A')) < 26;
    return static_cast<char>(changes ? byte ^ 0x20 : byte);
  }

  void change_unicode(std::string_view text, std::string& to) const {
    constexpr int32_t kCapitalSigma = 0x3A3;
    constexpr int32_t kFinalSigma = 0x3C2;
    to.clear();
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view before(text.data(), rest.data());
      const int32_t code = take_character(rest);
      if (code == kMalformed) {
        append_character(to, kReplacementCharacter);
      } else if (code < 0x80) {
        to += change_ascii(static_cast<char>(code), upper_);
      } else if (code == kCapitalSigma && !upper_ && ends_in_letter(before) &&
                 !starts_with_letter(rest)) {
        append_character(to, kFinalSigma);
      } else if (const int64_t index = index_of(code, codes_); index >= 0) {
        to += replacements_.data<std::string_view>()[index];
      } else {
        append_character(to, code);
      }
    }
  }

  // These two look past accents, apostrophes and the like.
  bool starts_with_letter(std::string_view text) const {
    while (!text.empty()) {
      const int32_t code = take_character(text);
      if (index_of(code, ignorable_) < 0) return index_of(code, cased_) >= 0;
    }
    return false;
  }

  bool ends_in_letter(std::string_view text) const {
    while (!text.empty()) {
      size_t start = text.size() - 1;
      while (start > 0 && is_continuation(text[start])) --start;
      std::string_view last = text.substr(start);
      const int32_t code = take_character(last);
      if (!last.empty()) return false;
      if (index_of(code, ignorable_) < 0) return index_of(code, cased_) >= 0;
      text = text.substr(0, start);
    }
    return false;
  }

  bool upper_;
  bool unicode_;
  Column codes_;
  Column replacements_;
  Column cased_;
  Column ignorable_;
};

const Registration kChangeCase("change_case", make_kernel<ChangeCase>, {Layout::kAny});

}  // namespace
}  // namespace feedline
