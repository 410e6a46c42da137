// Puts documents into rows of a fixed length. It looks only at their lengths: see packed_row.h.
#include <algorithm>
#include <exception>

#include "base/random.h"
#include "pipeline/holding_input.h"
#include "pipeline/open_rows.h"
#include "tensor/holding.h"
#include "tensor/origins.h"

namespace feedline {
namespace {

constexpr int64_t kUsualOpenRows = 32;
// With fewer, the rows are noticeably less full.
constexpr int64_t kFewestUsualOpenRows = 16;
// A row is given at the latest after this many times as many others as may be open. That bounds
// what a restore has to read again, and waiting longer gains almost no fill.
constexpr int64_t kLongestRowWait = 4;

int64_t open_rows_of_lane(const Attr& wanted, int64_t lanes) {
  if (wanted.is_none()) return std::max(kUsualOpenRows / lanes, kFewestUsualOpenRows);
  return (wanted.integer() - 1) / lanes + 1;
}

// Checks documents, and says how much of each is packed.
class DocumentRules {
 public:
  explicit DocumentRules(const Attr& attrs)
      : truncates_(attrs["overlong"].text() == "truncate"),
        splits_(attrs["overlong"].text() == "split"),
        concatenates_(attrs["strategy"].text() == "concatenate") {
    for (const Attr& key : attrs["keys"].list()) {
      keys_.push_back(
          {PackedKey(key), key["name"].text(), key["dtype"].dtype(), key["token_shape"].shape()});
    }
  }

  // The number of tokens to pack of the document's longest key. Throws if it cannot be packed.
  int64_t measure(const Ref& document) const {
    int64_t longest = 0;
    bool is_divided = concatenates_;
    for (const Rule& rule : keys_) {
      require_tokens(rule, document);
      const int64_t tokens = rule.key.tokens_in(document);
      longest = std::max(longest, truncates_ ? std::min(tokens, rule.key.length) : tokens);
      if (tokens <= rule.key.length || truncates_) continue;
      if (!splits_) {
        refuse("A document has ", tokens, " tokens in ", quote(rule.name), ", and a row holds ",
               rule.key.length, ". Give pack overlong=\"split\" or overlong=\"truncate\", or ",
               "filter such documents out.");
      }
      is_divided = true;
    }
    if (is_divided) require_one_length(document);
    return longest;
  }

  // For a document that a restore has read again.
  void require_length(const Ref& document, int64_t tokens) const {
    if (document.failed()) throw Error(*document.block().error);
    if (measure(document) == tokens) return;
    Error error(Code::kFailedPrecondition,
                join_text("A document that pack held had ", tokens,
                          " tokens when the state was saved, and now has ", measure(document),
                          ". The files and the tokenizer must give the same in every run."));
    document.block().locate(document.row(), error);
    throw std::move(error);
  }

 private:
  struct Rule {
    PackedKey key;
    std::string name;
    DType dtype;
    Shape token_shape;
  };

  template <typename... Parts>
  [[noreturn]] static void refuse(const Parts&... parts) {
    fail(Code::kInvalidArgument, Blame::kData, parts...);
  }

  static void require_tokens(const Rule& rule, const Ref& document) {
    const Column& column = document.block().columns.at(rule.key.column);
    const Shape& shape = column.shape(document.row());
    const Shape& token = rule.token_shape;
    if (column.dtype() == rule.dtype && std::equal(shape.begin() + std::min(shape.rank(), 1),
                                                   shape.end(), token.begin(), token.end())) {
      return;
    }
    refuse("pack expected ", quote(rule.name), " to be a sequence of ", rule.dtype,
           " tokens of shape ", token, ", but it is ", column.dtype(), " of shape ", shape,
           ". If each token has several values, declare that with ensure_shape.");
  }

  void require_one_length(const Ref& document) const {
    const int64_t first = keys_[0].key.tokens_in(document);
    for (const Rule& rule : keys_) {
      if (rule.key.tokens_in(document) == first) continue;
      refuse("pack can divide a document only if all its keys have one length, but ",
             quote(keys_[0].name), " has ", first, " tokens and ", quote(rule.name), " has ",
             rule.key.tokens_in(document), ".");
    }
  }

  bool truncates_;
  bool splits_;
  bool concatenates_;
  std::vector<Rule> keys_;
};

// A row is given when it is full, when it has waited too long, or when too many are open and it is
// the fullest. A bad document is handed on at once, as an element of its own.
//
// The cursor has the count of the held segments, and the start and the end of each. Then it has the
// count of the open rows, and for each its age and its count of segments. One left over is `rest_`.
class Pack final : public Stage {
 public:
  explicit Pack(const StageSetup& setup)
      : rules_(setup.attrs),
        concatenates_(setup.attrs["strategy"].text() == "concatenate"),
        most_open_(open_rows_of_lane(setup.attrs["open_rows"], setup.scope.lane.count)),
        rows_(setup.attrs["keys"]),
        longest_row_(rows_.longest_row()),
        saved_(setup.saved("pack")),
        input_(setup, saved_.input()) {}

 private:
  // With more open rows than this, a cursor for each row would take longer than all the rest.
  static constexpr size_t kMostForExactCursors = 1024;
  // For each open row and one more.
  static constexpr int64_t kRowsPerCursor = 2;

  Status fill(Run& out, int64_t want) override {
    if (input_.must_recall()) {
      HoldingInput::Recalled recalled;
      if (Status status = input_.recall(recalled); status.paused) return status;
      try {
        restore(recalled);
      } catch (const Error& error) {
        failure_ = unskippable(error);
      }
    }
    if (failure_) std::rethrow_exception(failure_);
    const bool is_due = !position().cursor ||
                        position().skip > kRowsPerCursor * (std::ssize(rows_) + 1) ||
                        (position().is_mixed() && rows_.size() <= kMostForExactCursors);
    want = std::min(want, kLongestRun);
    const size_t before = out.size();
    Status status = make_rows(out, is_due ? 1 : want, want);
    if (!is_due || out.size() == before) return status;
    return mark_after(1, [this] { return here(); });
  }

  // Gives up to `want`, and reads ahead for `wanted_soon`.
  Status make_rows(Run& out, int64_t want, int64_t wanted_soon) {
    const size_t before = out.size();
    while (out.size() - before < static_cast<size_t>(want)) {
      if (rows_.size() > 0 && rows_.age(0) / kLongestRowWait >= most_open_) {
        give(0, out);
      } else if (!rest_.is_empty()) {
        place_next_segment(out);
      } else if (!input_.in_hand().empty()) {
        admit_next(out);
      } else if (out.size() > before) {
        break;
      } else if (Status status = input_.peek(wanted_soon * last_segments_)) {
        note_arrivals();
      } else if (status.paused || rows_.size() == 0) {
        return status;
      } else {
        give(0, out);
      }
    }
    return {};
  }

  void admit_next(Run& out) {
    const int64_t number = input_.taken();
    Ref document = input_.take();
    if (document.failed()) return out.push_back(std::move(document));
    try {
      if (const int64_t tokens = rules_.measure(document); tokens > 0) {
        rest_ = {std::move(document), number, 0, tokens};
      } else if (auto changed = changed_origin(document.block().origins, document.row())) {
        // An empty document is never checked later, and may only seem empty.
        throw std::move(*changed);
      }
    } catch (Error& error) {
      document.block().locate(document.row(), error);
      out.push_back(Ref::failure(std::move(error), document.key()));
    }
  }

  // A segment that is cut off fills its row, so at most the last one of a document is ever held.
  void place_next_segment(Run& out) {
    const int64_t room = concatenates_ && rows_.size() > 0 ? rows_.room(0) : longest_row_;
    Segment segment;
    if (rest_.end - rest_.start <= room) {
      segment = std::exchange(rest_, {});
    } else {
      segment = rest_.share();
      segment.end = rest_.start += room;
    }
    const size_t row = rows_.first_fit(segment);
    if (row == rows_.size()) rows_.open();
    rows_.add(row, std::move(segment));
    if (rows_.is_full(row)) {
      give(row, out);
    } else if (std::ssize(rows_) > most_open_) {
      give(rows_.fullest(), out);
    }
  }

  void give(size_t row, Run& out) {
    auto made = std::make_shared<PackedRow>(rows_.take(row));
    last_segments_ = std::ssize(made->segments);
    const Segment& first = made->segments.front();
    const uint64_t key = derive_key(first.document.key(), first.start);
    out.push_back(Ref::of({Column::of_object(std::move(made))}, key));
  }

  void note_arrivals() {
    if (!holding_.add(input_.in_hand())) return;
    std::vector<Ref*> held;
    for (OpenRows::Row& row : rows_.all()) {
      for (Segment& segment : row.segments) held.push_back(&segment.document);
    }
    holding_.trim(held);
    report_memory(holding_.heap_bytes_found());
  }

  Position here() {
    size_t count = rest_.is_empty() ? 0 : 1;
    for (const OpenRows::Row& row : rows_.all()) count += row.segments.size();
    Numbers numbers = {static_cast<int64_t>(count)};
    numbers.reserve(2 + 2 * count + 2 * rows_.size());
    std::vector<Held> held;
    held.reserve(count);
    const auto note = [&](const Segment& segment) {
      numbers.push_back(segment.start);
      numbers.push_back(segment.end);
      held.push_back({segment.number, segment.document.key().element});
    };
    for (const OpenRows::Row& row : rows_.all()) std::ranges::for_each(row.segments, note);
    if (!rest_.is_empty()) note(rest_);
    numbers.push_back(std::ssize(rows_));
    for (size_t row = 0; row < rows_.size(); ++row) {
      numbers.push_back(rows_.age(row));
      numbers.push_back(std::ssize(rows_.all()[row].segments));
    }
    return position_at("pack", std::move(numbers), Positions{input_.save(std::move(held))});
  }

  // Documents are missing if their source has left a mixture, and a row may have lost all of them.
  void restore(HoldingInput::Recalled& recalled) {
    std::vector<Segment> held(saved_.count());
    for (Segment& segment : held) {
      segment.start = saved_.number();
      segment.end = saved_.number(1);
      if (segment.start >= segment.end) refuse_position();
    }
    std::vector<bool> found(held.size());
    for (size_t at = 0; at < recalled.places.size(); ++at) {
      const size_t place = recalled.places[at];
      if (place >= held.size()) refuse_position();
      rules_.require_length(recalled.elements[at], held[place].end);
      held[place].document = std::move(recalled.elements[at]);
      held[place].number = recalled.held[at].number;
      found[place] = true;
    }
    size_t place = 0;
    for (size_t rows = saved_.count(); rows > 0; --rows) {
      const int64_t age = saved_.number(0, INT64_MAX / 2);
      const size_t row = rows_.size();
      for (int64_t left = saved_.number(1, std::ssize(held) - static_cast<int64_t>(place));
           left > 0; --left, ++place) {
        if (!found[place]) continue;
        if (row == rows_.size()) rows_.open(age);
        if (!rows_.fits(row, held[place])) refuse_position();
        rows_.add(row, std::move(held[place]));
        if (rows_.is_full(row)) refuse_position();
      }
    }
    if (place < held.size() && found[place]) rest_ = std::move(held[place]);
  }

  DocumentRules rules_;
  bool concatenates_;
  int64_t most_open_;
  OpenRows rows_;
  int64_t longest_row_;
  SavedCursor saved_;
  HoldingInput input_;
  Segment rest_;  // What has no row yet of the latest document.
  int64_t last_segments_ = 1;
  Holding holding_;
  std::exception_ptr failure_;  // Of the restore.
};

const StageRegistration kPack("pack", make_stage<Pack>);

}  // namespace
}  // namespace feedline
