// Puts documents into rows of a fixed length. It looks only at their lengths: see packed_row.h.
#include <algorithm>
#include <optional>

#include "base/random.h"
#include "pipeline/packed_row.h"
#include "pipeline/plan.h"
#include "tensor/holding.h"
#include "tensor/origins.h"

namespace feedline {
namespace {

constexpr int64_t kUsualOpenRows = 64;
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

// The rows that can still take documents, oldest first.
class OpenRows {
 public:
  explicit OpenRows(const Attr& keys) {
    for (const Attr& key : keys.list()) keys_.emplace_back(key);
    needed_.resize(keys_.size());
  }

  size_t size() const { return rows_.size(); }
  int64_t longest_row() const { return std::ranges::max(keys_, {}, &PackedKey::length).length; }
  // Of the first key.
  int64_t room(size_t row) const { return room_[row * keys_.size()]; }
  // How many rows have been taken since this one was opened.
  int64_t age(size_t row) const { return taken_ - rows_[row].opened_at; }

  // Puts it into the first row that has room, which may be a new one, and returns that row.
  size_t add(Segment segment) {
    for (size_t key = 0; key < keys_.size(); ++key) needed_[key] = segment.tokens(keys_[key]);
    size_t row = 0;
    while (row < size() && !has_room(row)) ++row;
    if (row == size()) {
      rows_.push_back({{}, taken_});
      for (const PackedKey& key : keys_) room_.push_back(key.length);
    }
    for (size_t key = 0; key < keys_.size(); ++key) room_of(row)[key] -= needed_[key];
    rows_[row].segments.push_back(std::move(segment));
    return row;
  }

  bool is_full(size_t row) { return std::ranges::min(room_of(row)) == 0; }

  size_t fullest() {
    size_t best = 0;
    double least = std::ssize(keys_);
    for (size_t row = 0; row < size(); ++row) {
      double empty = 0;
      for (size_t key = 0; key < keys_.size(); ++key) {
        empty += static_cast<double>(room_of(row)[key]) / static_cast<double>(keys_[key].length);
      }
      if (empty >= least) continue;
      least = empty;
      best = row;
    }
    return best;
  }

  std::vector<Segment> take(size_t row) {
    std::vector<Segment> segments = std::move(rows_[row].segments);
    rows_.erase(rows_.begin() + static_cast<int64_t>(row));
    const auto first = room_.begin() + static_cast<int64_t>(row * keys_.size());
    room_.erase(first, first + std::ssize(keys_));
    ++taken_;
    return segments;
  }

  std::vector<Ref*> documents() {
    std::vector<Ref*> all;
    for (Row& row : rows_) {
      for (Segment& segment : row.segments) all.push_back(&segment.document);
    }
    return all;
  }

 private:
  struct Row {
    std::vector<Segment> segments;
    int64_t opened_at;
  };

  std::span<int64_t> room_of(size_t row) { return {&room_[row * keys_.size()], keys_.size()}; }
  bool has_room(size_t row) {
    return std::equal(needed_.begin(), needed_.end(), room_of(row).begin(), std::less_equal());
  }

  std::vector<PackedKey> keys_;
  std::vector<Row> rows_;
  std::vector<int64_t> room_;    // For each row and key, together so that a search is quick.
  std::vector<int64_t> needed_;  // For each key, during `add`.
  int64_t taken_ = 0;
};

// A row is given when it is full, when it has waited too long, or when too many are open and it is
// the fullest. A bad document is handed on at once, as an element of its own.
class Pack final : public Stage {
 public:
  explicit Pack(const StageSetup& setup)
      : rules_(setup.attrs),
        concatenates_(setup.attrs["strategy"].text() == "concatenate"),
        most_open_(open_rows_of_lane(setup.attrs["open_rows"], setup.scope.lane.count)),
        rows_(setup.attrs["keys"]),
        longest_row_(rows_.longest_row()),
        input_(setup.start_input()) {}

 private:
  Status fill(Run& out, int64_t want) override {
    const size_t before = out.size();
    want = std::min(want, kLongestRun);
    while (out.size() - before < static_cast<size_t>(want)) {
      if (rows_.size() > 0 && rows_.age(0) / kLongestRowWait >= most_open_) {
        give(0, out);
      } else if (rest_) {
        place_next_segment(out);
      } else if (!input_.in_hand().empty()) {
        admit(input_.take(), out);
      } else if (out.size() > before) {
        break;
      } else if (Status status = input_.peek(want * last_segments_)) {
        note_arrivals();
      } else if (status.paused || rows_.size() == 0) {
        return status;
      } else {
        give(0, out);
      }
    }
    return {};
  }

  void admit(Ref document, Run& out) {
    const int64_t number = admitted_++;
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

  void place_next_segment(Run& out) {
    const int64_t room = concatenates_ && rows_.size() > 0 ? rows_.room(0) : longest_row_;
    Segment segment;
    if (rest_->end - rest_->start <= room) {
      segment = *std::exchange(rest_, std::nullopt);
    } else {
      segment = rest_->share();
      segment.end = rest_->start += room;
    }
    if (const size_t row = rows_.add(std::move(segment)); rows_.is_full(row)) {
      give(row, out);
    } else if (std::cmp_greater(rows_.size(), most_open_)) {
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
    holding_.trim(rows_.documents());
    report_memory(holding_.heap_bytes_found());
  }

  DocumentRules rules_;
  bool concatenates_;
  int64_t most_open_;
  OpenRows rows_;
  int64_t longest_row_;
  Input input_;
  std::optional<Segment> rest_;  // What has no row yet of the latest document.
  int64_t admitted_ = 0;
  int64_t last_segments_ = 1;
  Holding holding_;
};

const StageRegistration kPack("pack", make_stage<Pack>);

}  // namespace
}  // namespace feedline
