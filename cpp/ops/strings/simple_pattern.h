// Recognises the regular expressions that need no automaton. It takes only what it is sure of, and
// only patterns that RE2 has accepted.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace feedline {

// If there is a group, it spans the whole match.
struct SimplePattern {
  enum class Form {
    kCharacter,  // One character of a class, as in `[^a-z]` or `(\pP)`.
    kRun,        // One or more of them, as in `\s+`.
    kLiteral,
  };

  Form form;
  std::string literal;
};

std::optional<SimplePattern> recognise_pattern(std::string_view pattern);

}  // namespace feedline
