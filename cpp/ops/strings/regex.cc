// Regular expressions, through RE2.
#include <re2/re2.h>

#include "ops/strings/items.h"

namespace feedline {
namespace {

using Compiled = std::shared_ptr<const RE2>;

re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

Compiled compile(std::string_view pattern) {
  auto regex = std::make_shared<const RE2>(piece(pattern), RE2::Quiet);
  if (!regex->ok()) {
    invalid("The pattern ", quote(pattern), " is not valid in RE2's syntax: ", regex->error(), ".");
  }
  return regex;
}

// The second input, which is compiled only once if the attributes also hold it.
class Pattern {
 public:
  explicit Pattern(const Attr& attrs)
      : constant_(attrs["pattern"].is_none() ? nullptr : compile(attrs["pattern"].text())) {}

  Compiled of(const Call& call) const {
    const std::string_view text = scalar_string(call[1], 0, "pattern");
    return constant_ ? constant_ : compile(text);
  }

 private:
  Compiled constant_;
};

Kernel make_full_match(const Attr& attrs) {
  return [pattern = Pattern(attrs)](const Call& call) -> Columns {
    const Compiled regex = pattern.of(call);
    return {map_items(call[0], DType::kBool,
                      [&](std::string_view text) { return RE2::FullMatch(piece(text), *regex); })};
  };
}

Kernel make_replace(const Attr& attrs) {
  return [pattern = Pattern(attrs), all = attrs["all"].flag()](const Call& call) -> Columns {
    const Compiled regex = pattern.of(call);
    const std::string_view rewrite = scalar_string(call[2], 0, "rewrite");
    std::string scratch;
    if (!regex->CheckRewriteString(piece(rewrite), &scratch)) {
      invalid("The rewrite ", quote(rewrite), " is not valid: ", scratch);
    }
    return {make_strings(call[0], [&](std::string_view text, Arena& arena) {
      scratch = text;
      if (all) {
        RE2::GlobalReplace(&scratch, *regex, piece(rewrite));
      } else {
        RE2::Replace(&scratch, *regex, piece(rewrite));
      }
      return arena.copy(scratch);
    })};
  };
}

const Registration kFullMatch({.name = "regex_full_match",
                               .make = make_full_match,
                               .inputs = {Layout::kAny, Layout::kShared}});
const Registration kReplace({.name = "regex_replace",
                             .make = make_replace,
                             .inputs = {Layout::kAny, Layout::kShared}});

}  // namespace
}  // namespace feedline
