// A set of characters, which finds its members in UTF-8 text. One thread uses it at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ops/strings/byte_scan.h"

namespace feedline {

class CharacterClass {
 public:
  using Test = std::function<bool(std::string_view character)>;

  // `test` says what belongs to the class. Its answers are remembered.
  CharacterClass(Test test, bool only_ascii);

  // These two give nothing where malformed UTF-8 leaves the answer open.
  // The marks of all bytes of the members, until the next call.
  std::optional<std::span<const uint64_t>> mark(std::string_view text);
  // The number of characters, or 0 if any is not a member.
  std::optional<int64_t> count_if_all_members(std::string_view text);

 private:
  enum class Answer : uint8_t { kUnknown, kYes, kNo, kNoCharacter };

  // Removes the first character, which is not ASCII, and says whether it is a member.
  Answer take_wide(std::string_view& text);
  Answer ask(int32_t code);

  Test test_;
  bool only_ascii_;
  ByteSet ascii_;
  std::vector<Answer> answers_;  // By code point, as far as those have been met.
  std::vector<uint64_t> marks_;
  std::vector<uint64_t> leads_;
};

}  // namespace feedline
