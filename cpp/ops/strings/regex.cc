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

// Gives the pattern in the second input. If the attributes also hold it, it is compiled only once.
auto pattern_reader(const Attr& attrs) {
  const Compiled known = attrs["pattern"].is_none() ? nullptr : compile(attrs["pattern"].text());
  return [known](const Call& call) {
    const std::string_view text = scalar_string(call[1], 0, "pattern");
    return known ? known : compile(text);
  };
}

Kernel make_full_match(const Attr& attrs) {
  return [pattern_of = pattern_reader(attrs)](const Call& call) -> Columns {
    const Compiled regex = pattern_of(call);
    return {map_items(call[0], DType::kBool,
                      [&](std::string_view text) { return RE2::FullMatch(piece(text), *regex); })};
  };
}

Kernel make_replace(const Attr& attrs) {
  return
      [pattern_of = pattern_reader(attrs), all = attrs["all"].flag()](const Call& call) -> Columns {
        const Compiled regex = pattern_of(call);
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

const Registration kFullMatch("regex_full_match", make_full_match, {Layout::kAny, Layout::kShared});
const Registration kReplace("regex_replace", make_replace, {Layout::kAny, Layout::kShared});

}  // namespace
}  // namespace feedline
