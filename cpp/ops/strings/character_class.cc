#include "ops/strings/character_class.h"

#include <array>
#include <bit>
#include <utility>

#include "base/utf8.h"

namespace feedline {

CharacterClass::CharacterClass(Test test, bool only_ascii)
    : test_(std::move(test)), only_ascii_(only_ascii) {
  for (uint8_t code = 0; code < 0x80; ++code) {
    const auto byte = static_cast<char>(code);
    if (test_({&byte, 1})) ascii_.add(code);
  }
}

[[gnu::noinline]] CharacterClass::Answer CharacterClass::ask(int32_t code) {
  if (code == kMalformed) return Answer::kNoCharacter;
  if (code >= std::ssize(answers_)) answers_.resize(std::bit_ceil(code + 1U));
  std::array<char, kLongestCharacter> bytes{};
  const std::string_view character(bytes.data(), put_character(code, bytes.data()));
  return answers_[code] = test_(character) ? Answer::kYes : Answer::kNo;
}

inline CharacterClass::Answer CharacterClass::take_wide(std::string_view& text) {
  const int32_t code = take_character(text);
  const bool known =
      static_cast<size_t>(code) < answers_.size() && answers_[code] != Answer::kUnknown;
  return known ? answers_[code] : ask(code);
}

[[gnu::flatten]] std::optional<std::span<const uint64_t>> CharacterClass::mark(
    std::string_view text) {
  if (marks_.size() < mark_words(text)) marks_.resize(mark_words(text));
  const std::span marks(marks_.data(), mark_words(text));
  ascii_.mark(text, marks.data());
  if (only_ascii_ || is_ascii(text)) return marks;
  // Marking where wide characters start spares a branch on the width of each.
  static const ByteSet kLeads = [] {
    ByteSet leads;
    for (int byte = 0xC0; byte <= 0xFF; ++byte) leads.add(byte);
    return leads;
  }();
  leads_.resize(marks.size());
  kLeads.mark(text, leads_.data());
  bool malformed = false;
  for_each_mark(leads_, [&](size_t at) {
    std::string_view rest(&text[at], text.size() - at);
    const Answer answer = take_wide(rest);
    if (answer == Answer::kNo) return;
    malformed = malformed || answer == Answer::kNoCharacter;
    for (; at < text.size() - rest.size(); ++at) marks[at / 64] |= uint64_t{1} << at % 64;
  });
  return malformed ? std::nullopt : std::optional(marks);
}

std::optional<int64_t> CharacterClass::count_if_all_members(std::string_view text) {
  int64_t count = 0;
  for (; !text.empty(); ++count) {
    if (ascii_.contains(text[0])) {
      text.remove_prefix(1);
      continue;
    }
    if (only_ascii_ || static_cast<uint8_t>(text[0]) < 0x80) return 0;
    const Answer answer = take_wide(text);
    if (answer == Answer::kNoCharacter) return std::nullopt;
    if (answer == Answer::kNo) return 0;
  }
  return count;
}

}  // namespace feedline
