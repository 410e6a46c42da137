#include "ops/strings/simple_pattern.h"

#include "base/utf8.h"

namespace feedline {
namespace {

constexpr std::string_view kOperators = R"(\.+*?()|[]{}^$)";
constexpr std::string_view kPunctuation = R"( !"#$%&'()*+,-./:;<=>?@[\]^`{|}~)";

bool is_one_of(std::string_view bytes, char byte) { return bytes.find(byte) != bytes.npos; }

// Whether all of `text` is one class in brackets.
bool is_bracketed_class(std::string_view text) {
  if (!text.starts_with('[')) return false;
  text.remove_prefix(text.starts_with("[^") ? 2 : 1);
  if (text.starts_with(']')) text.remove_prefix(1);  // There it stands for itself.
  char last = 0;
  while (text.size() > 1 && text[0] != ']') {
    size_t length = text[0] == '\\' ? 2 : 1;
    if (text.starts_with("[:")) {
      // After a hyphen, the bracket may be the end of a range and not the start of a name.
      length = text.find(":]", 2);
      if (length == text.npos || last == '-') return false;
      length += 2;
    }
    last = text[length - 1];
    text.remove_prefix(length);
  }
  return text == "]";
}

// Whether `text` stands for one character.
bool is_character_class(std::string_view text) {
  if (text.empty()) return false;
  if (text == "." || is_bracketed_class(text)) return true;
  if (text.starts_with("\\p") || text.starts_with("\\P")) {
    return text.size() == 3 ||
           (text.substr(2).starts_with('{') && text.find('}') == text.size() - 1);
  }
  if (text[0] == '\\') {
    return text.size() == 2 &&
           (is_one_of("dDsSwWfnrtv", text[1]) || is_one_of(kPunctuation, text[1]));
  }
  return !is_one_of(kOperators, text[0]) && take_character(text) != kMalformed && text.empty();
}

std::optional<std::string> literal_of(std::string_view text) {
  std::string literal;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 1 < text.size() && is_one_of(kPunctuation, text[at + 1])) {
      ++at;
    } else if (is_one_of(kOperators, text[at])) {
      return std::nullopt;
    }
    literal += text[at];
  }
  return literal.empty() ? std::nullopt : std::optional(literal);
}

}  // namespace

std::optional<SimplePattern> recognise_pattern(std::string_view pattern) {
  using Form = SimplePattern::Form;
  if (pattern.starts_with('(') && pattern.ends_with(')')) {
    pattern = pattern.substr(1, pattern.size() - 2);
  }
  if (const auto literal = literal_of(pattern)) return SimplePattern{Form::kLiteral, *literal};
  if (is_character_class(pattern)) return SimplePattern{Form::kCharacter, {}};
  if (pattern.ends_with('+') && is_character_class(pattern.substr(0, pattern.size() - 1))) {
    return SimplePattern{Form::kRun, {}};
  }
  return std::nullopt;
}

}  // namespace feedline
