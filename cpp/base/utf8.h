// UTF-8, read without trusting it.
#pragma once

#include <cstdint>
#include <string_view>

namespace feedline {

inline constexpr int32_t kMalformed = -1;
inline constexpr int32_t kReplacementCharacter = 0xFFFD;
inline constexpr size_t kLongestCharacter = 4;
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

// Removes the first character from `text`, which is not empty, and returns its code point. Where
// there is none, removes the longest start of one (at least a byte) and returns kMalformed.
inline int32_t take_character(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return kMalformed;
  if (lead < 0xE0 && !text.empty() && is_continuation(text[0])) {  // Most alphabets, sooner.
    const int32_t code = (lead & 0x1F) << 6 | (text[0] & 0x3F);
    text.remove_prefix(1);
    return code;
  }
  int following = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
  int32_t code = lead & (0x3F >> following);
  // The second byte's range rules out overlong forms, surrogates and codes beyond Unicode.
  uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (; following > 0; --following, lowest = 0x80, highest = 0xBF) {
    const auto byte = static_cast<uint8_t>(text.empty() ? 0 : text[0]);
    if (byte < lowest || byte > highest) return kMalformed;
    code = code << 6 | (byte & 0x3F);
    text.remove_prefix(1);
  }
  return code;
}

// Returns the end of what it wrote.
inline char* put_character(int32_t code, char* to) {
  const int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  *to++ = static_cast<char>((following == 0 ? 0 : 0xFF80 >> following) | code >> (6 * following));
  for (int shift = 6 * (following - 1); shift >= 0; shift -= 6) {
    *to++ = static_cast<char>(0x80 | (code >> shift & 0x3F));
  }
  return to;
}

}  // namespace feedline
