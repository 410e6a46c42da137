// Lower and upper case. Beyond ASCII, the attributes bring Unicode's tables.
#include <algorithm>

#include "base/utf8.h"
#include "ops/strings/byte_scan.h"
#include "ops/strings/items.h"

namespace feedline {
namespace {

// Finds a code point's index among sorted ones, by counting the bits before its own.
class CodeIndex {
 public:
  CodeIndex() = default;
  explicit CodeIndex(const Column& sorted_codes) {
    const auto codes = sorted_codes.items<int32_t>();
    words_.resize(codes.empty() ? 0 : codes.back() / 64 + 1);
    for (auto index = static_cast<int32_t>(codes.size()); index-- > 0;) {
      Word& word = words_.at(codes[index] / 64);
      word = {word.bits | uint64_t{1} << codes[index] % 64, index};
    }
  }

  // Negative if it is not there.
  int32_t find(uint32_t code) const {
    if (code / 64 >= words_.size()) return -1;
    const Word word = words_[code / 64];
    const uint64_t bit = uint64_t{1} << code % 64;
    return (word.bits & bit) == 0 ? -1 : word.first + std::popcount(word.bits & (bit - 1));
  }

 private:
  struct Word {
    uint64_t bits = 0;
    int32_t first = 0;  // The index of its lowest code.
  };

  std::vector<Word> words_;
};

bool is_among(int32_t code, const Column& sorted_codes) {
  const auto codes = sorted_codes.items<int32_t>();
  return std::binary_search(codes.begin(), codes.end(), code);
}

class ChangeCase {
 public:
  explicit ChangeCase(const Attr& attrs)
      : upper_(attrs["upper"].flag()), unicode_(!attrs["codes"].is_none()) {
    if (!unicode_) return;
    codes_ = CodeIndex(attrs["codes"].tensor());
    replacements_ = attrs["replacements"].tensor();
    cased_ = attrs["cased"].tensor();
    ignorable_ = attrs["ignorable"].tensor();
  }

  Columns operator()(const Call& call) const {
    return {make_strings(call[0], [&](std::string_view text, StringWriter& out) {
      char* const to = out.reserve(text.size());
      if (unicode_ && !is_ascii(text)) return change_unicode(text, out);
      change_ascii_case(text, upper_, to);
      out.advance(to + text.size());
    })};
  }

 private:
  [[gnu::flatten]] void change_unicode(std::string_view text, StringWriter& to) const {
    constexpr int32_t kCapitalSigma = 0x3A3;
    constexpr int32_t kFinalSigma = 0x3C2;
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view before(text.data(), rest.data());
      const int32_t code = take_character(rest);
      if (code == kMalformed) {
        to.append_character(kReplacementCharacter);
      } else if (code < 0x80) {
        to += in_case(static_cast<char>(code), upper_);
      } else if (code == kCapitalSigma && !upper_ && ends_in_letter(before) &&
                 !starts_with_letter(rest)) {
        to.append_character(kFinalSigma);
      } else if (const int64_t index = codes_.find(code); index >= 0) {
        to += replacements_.data<std::string_view>()[index];
      } else {
        to += std::string_view(before.data() + before.size(), rest.data());
      }
    }
  }

  // These two look past accents, apostrophes and the like.
  bool starts_with_letter(std::string_view text) const {
    while (!text.empty()) {
      const int32_t code = take_character(text);
      if (!is_among(code, ignorable_)) return is_among(code, cased_);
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
      if (!is_among(code, ignorable_)) return is_among(code, cased_);
      text = text.substr(0, start);
    }
    return false;
  }

  bool upper_;
  bool unicode_;
  CodeIndex codes_;
  Column replacements_;
  Column cased_;
  Column ignorable_;
};

const Registration kChangeCase("change_case", make_kernel<ChangeCase>, {Layout::kAny});

}  // namespace
}  // namespace feedline
