// Between the bytes of a text and its code points. Neither class changes once it is made.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/utf8.h"
#include "ops/attr.h"
#include "ops/strings/string_writer.h"

namespace feedline {

// What becomes of a bad character. It reads the attributes "errors" and "replacement".
struct BadCharacters {
  explicit BadCharacters(const Attr& attrs);

  bool are_refused;
  bool are_dropped;
  int32_t replacement;
};

// It reads the attributes "input" and "replace_controls", and those of BadCharacters.
class TextDecoder {
 public:
  explicit TextDecoder(const Attr& attrs);

  // Calls `give(code, offset)` for each character.
  template <typename Give>
  void decode(std::string_view text, const Give& give) const {
    std::string_view rest = text;
    const bool big_endian = reads_mark_ ? !take_mark_of_little_endian(rest) : big_endian_;
    while (!rest.empty()) {
      const int64_t offset = std::ssize(text) - std::ssize(rest);
      const int32_t code = is_utf8_ ? take_character(rest) : take_other(rest, big_endian);
      if (code == kMalformed && bad_.are_refused) {
        invalid("The string is not valid ", name_, " at byte ", offset, ": ", quote(text), ".");
      }
      const bool bad = code == kMalformed || (replaces_controls_ && code < ' ');
      if (!bad || !bad_.are_dropped) give(bad ? bad_.replacement : code, offset);
    }
  }

 private:
  // Removes a byte order mark of either kind, if there is one.
  bool take_mark_of_little_endian(std::string_view& text) const;
  int32_t take_other(std::string_view& text, bool big_endian) const;

  std::string name_;
  size_t unit_;  // In bytes.
  bool big_endian_;
  bool reads_mark_;
  std::vector<int64_t> table_;  // For an encoding of one byte: the code of each, or kMalformed.
  bool is_utf8_;
  bool replaces_controls_;
  BadCharacters bad_;
};

// Writes UTF-8, UTF-16-BE or UTF-32-BE, as the attribute "output_unit" is 1, 2 or 4.
class TextEncoder {
 public:
  explicit TextEncoder(const Attr& attrs) : unit_(attrs["output_unit"].integer()) {}

  void append(StringWriter& text, int32_t code) const {
    unit_ == 1 ? text.append_character(code) : append_wide(text, code);
  }

 private:
  void append_wide(StringWriter& text, int32_t code) const;

  int64_t unit_;
};

}  // namespace feedline
