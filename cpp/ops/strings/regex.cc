// Regular expressions, with RE2's results. It runs all but the simplest, and defines those too.
#include <re2/re2.h>

#include <array>
#include <atomic>

#include "base/not_copyable.h"
#include "base/utf8.h"
#include "ops/strings/character_class.h"
#include "ops/strings/items.h"
#include "ops/strings/simple_pattern.h"

namespace feedline {
namespace {

using Form = SimplePattern::Form;

// RE2 takes null for a group that did not match.
re2::StringPiece piece(std::string_view text) {
  return {text.empty() ? "" : text.data(), text.size()};
}

// What replaces each match. It is made of a text that RE2 has checked.
class Rewrite {
 public:
  explicit Rewrite(std::string_view text) {
    for (size_t at = 0; at < text.size(); ++at) {
      if (text[at] == '\\' && text.at(++at) != '\\') {
        const int group = text[at] - '0';
        parts_.push_back({std::exchange(tail_, {}), group});
        groups_ = std::max(groups_, group + 1);
      } else {
        tail_ += text[at];
      }
    }
  }

  // How many a match must give, with itself as the first.
  int groups() const { return groups_; }
  bool is_empty() const { return parts_.empty() && tail_.empty(); }

  template <typename Group>
  void write(const Group& group, StringWriter& out) const {
    for (const Part& part : parts_) (out += part.before) += group(part.group);
    out += tail_;
  }

 private:
  struct Part {
    std::string before;
    int group;
  };

  std::vector<Part> parts_;
  std::string tail_;
  int groups_ = 1;
};

// How far RE2 moves on after an empty match. To it, a surrogate is a character.
size_t step_length(std::string_view text) {
  if (text.empty()) return 1;
  if (text.size() >= 3 && text[0] == '\xED' && is_continuation(text[1]) &&
      is_continuation(text[2])) {
    return 3;
  }
  std::string_view rest = text;
  return take_character(rest) == kMalformed ? 1 : text.size() - rest.size();
}

// One thread uses it at a time.
class Regex : NotCopyable {
 public:
  explicit Regex(std::string_view pattern) : re2_(piece(pattern), RE2::Quiet) {
    if (!re2_.ok()) {
      invalid("The pattern ", quote(pattern), " is not valid in RE2's syntax: ", re2_.error(), ".");
    }
    simple_ = recognise_pattern(re2_.pattern());
    if (!simple_ || simple_->form == Form::kLiteral) return;
    std::string least;
    std::string most;
    const bool only_ascii = re2_.PossibleMatchRange(&least, &most, 1) && most < "\x80";
    class_.emplace([this](std::string_view text) { return RE2::FullMatch(piece(text), re2_); },
                   only_ascii);
  }

  const std::string& pattern() const { return re2_.pattern(); }

  Rewrite read_rewrite(std::string_view text) const {
    if (std::string why; !re2_.CheckRewriteString(piece(text), &why)) {
      invalid("The rewrite ", quote(text), " is not valid: ", why);
    }
    return Rewrite(text);
  }

  bool matches(std::string_view text) {
    if (simple_ && !class_) return text == simple_->literal;
    if (const auto count = class_ ? class_->count_if_all_members(text) : std::nullopt) {
      return simple_->form == Form::kRun ? *count > 0 : *count == 1;
    }
    return re2_.Match(piece(text), 0, text.size(), RE2::ANCHOR_BOTH, nullptr, 0);
  }

  void replace(std::string_view text, const Rewrite& rewrite, bool all, StringWriter& out) {
    out.reserve(text.size());
    size_t copied = 0;
    const auto replace_part = [&](size_t start, size_t end, const auto& group) {
      out += std::string_view(text.data() + copied, start - copied);
      rewrite.write(group, out);
      copied = end;
    };
    const auto replace_simple = [&](size_t start, size_t end) {
      replace_part(start, end, [&](int) { return std::string_view(&text[start], end - start); });
    };
    if (simple_ && !class_) {
      find_literals(text, all, replace_simple);
    } else if (const auto marks = class_ && all ? class_->mark(text) : std::nullopt) {
      if (simple_->form == Form::kRun || rewrite.is_empty()) {
        for_each_run(*marks, replace_simple);
      } else {
        for_each_run(*marks, [&](size_t at, size_t end) {
          while (at < end) {
            const size_t start = at;
            while (++at < end && is_continuation(text[at])) continue;
            replace_simple(start, at);
          }
        });
      }
    } else {
      find_matches(text, rewrite.groups(), all, replace_part);
    }
    out += text.substr(copied);
  }

 private:
  template <typename Visit>
  void find_literals(std::string_view text, bool all, const Visit& visit) const {
    const std::string_view literal = simple_->literal;
    for (size_t at = text.find(literal); at != text.npos; at = text.find(literal, at)) {
      visit(at, at + literal.size());
      if (!all) return;
      at += literal.size();
    }
  }

  // The matches that RE2::GlobalReplace would take, without its copies of the text.
  template <typename Visit>
  void find_matches(std::string_view text, int count, bool all, const Visit& visit) const {
    const re2::StringPiece whole = piece(text);
    std::array<re2::StringPiece, 10> groups;
    const auto group = [&](int at) {
      return std::string_view(groups[at].data(), groups[at].size());
    };
    size_t last_end = text.npos;
    for (size_t from = 0; from <= text.size();) {
      if (!re2_.Match(whole, from, text.size(), RE2::UNANCHORED, groups.data(), count)) return;
      const size_t start = groups[0].data() - whole.data();
      const size_t end = start + groups[0].size();
      // An empty match does not count where another has just ended.
      if (std::exchange(last_end, end) != end) visit(start, end, group);
      if (!all) return;
      from = start < end ? end : end + step_length(text.substr(end));
    }
  }

  RE2 re2_;
  std::optional<SimplePattern> simple_;
  std::optional<CharacterClass> class_;
};

// Gives each call of a kernel a Regex of its own. Threads that shared one would take turns at the
// lock of its automaton for every match. It has no lock itself, because a forked child uses it too.
class Regexes : NotCopyable {
 public:
  // A pattern that the attributes hold is checked at once.
  explicit Regexes(const Attr& attrs) {
    if (!attrs["pattern"].is_none()) give(std::make_unique<Regex>(attrs["pattern"].text()));
  }
  ~Regexes() {
    for (const std::atomic<Regex*>& slot : idle_) delete slot.load();
  }

  // Calls `work` with the pattern in the second input.
  template <typename Work>
  Columns with_pattern(const Call& call, const Work& work) {
    const std::string_view pattern = scalar_string(call[1], 0, "pattern");
    std::unique_ptr<Regex> regex = take();
    if (!regex || regex->pattern() != pattern) regex = std::make_unique<Regex>(pattern);
    Columns results = {work(*regex)};
    give(std::move(regex));
    return results;
  }

 private:
  std::unique_ptr<Regex> take() {
    std::unique_ptr<Regex> regex;
    for (size_t at = 0; at < kMostIdle && !regex; ++at) {
      if (idle_[at].load() != nullptr) regex.reset(idle_[at].exchange(nullptr));
    }
    return regex;
  }

  void give(std::unique_ptr<Regex> regex) {
    for (size_t at = 0; at < kMostIdle && regex; ++at) {
      if (idle_[at].load() == nullptr) regex.reset(idle_[at].exchange(regex.release()));
    }
  }

  static constexpr size_t kMostIdle = 256;
  std::array<std::atomic<Regex*>, kMostIdle> idle_{};
};

Kernel make_full_match(const Attr& attrs) {
  return [regexes = std::make_shared<Regexes>(attrs)](const Call& call) {
    return regexes->with_pattern(call, [&](Regex& regex) {
      return map_items(call[0], DType::kBool,
                       [&](std::string_view text) { return regex.matches(text); });
    });
  };
}

Kernel make_replace(const Attr& attrs) {
  return [regexes = std::make_shared<Regexes>(attrs), all = attrs["all"].flag()](const Call& call) {
    return regexes->with_pattern(call, [&](Regex& regex) {
      const Rewrite rewrite = regex.read_rewrite(std::string(scalar_string(call[2], 0, "rewrite")));
      return make_strings(call[0], [&](std::string_view text, StringWriter& out) {
        regex.replace(text, rewrite, all, out);
      });
    });
  };
}

const Registration kFullMatch("regex_full_match", make_full_match, {Layout::kAny, Layout::kShared});
const Registration kReplace("regex_replace", make_replace, {Layout::kAny, Layout::kShared});

}  // namespace
}  // namespace feedline
