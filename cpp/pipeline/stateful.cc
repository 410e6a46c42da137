// Stages whose treatment of an element depends on the elements before it.
#include <algorithm>
#include <unordered_set>

#include "pipeline/apply.h"
#include "pipeline/cache_file.h"
#include "pipeline/plan.h"
#include "tensor/origins.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

struct ScanCursor final : Cursor {
  ScanCursor(Columns values, Position input)
      : Cursor("scan", {}, {std::move(input)}), state(std::move(values)) {}

  Position settle(const Position& position) const override {
    Cursor plain = *this;
    for (const Column& column : state) append_column(plain.bytes, column);
    return plain.settle(position);
  }

  Columns state;
};

// The function takes the columns of "state" and of an element, and returns the next state and then
// a result. With "fold" there are no results, and the one element is the last state.
class Scan final : public Stage {
 public:
  explicit Scan(const StageSetup& setup)
      : function_(setup.attrs),
        state_(setup.attrs["state"].tensors()),
        fold_(setup.attrs["fold"].flag()),
        key_(setup.scope.key) {
    if (SavedCursor saved = setup.saved("scan")) {
      std::string_view bytes = saved.bytes();
      for (Column& column : state_) column = take_column(bytes, column.dtype(), 1);
      input_ = Input(setup.start_input(saved.input()));
    } else {
      input_ = Input(setup.start_input());
    }
  }

 private:
  Status fill(Run& out, int64_t want) override {
    if (fold_) return fold(out);
    // An object, such as a dataset, cannot be saved.
    if (cursor_is_due(1) && std::ranges::count(state_, DType::kVariant, &Column::dtype) == 0) {
      mark(position_at<ScanCursor>(state_, input_.position()));
    }
    Status status = input_.peek(want);
    const int64_t stop_at = thread_bytes() + static_cast<int64_t>(work_budget());
    for (want = std::min(want, status.count); want > 0 && thread_bytes() < stop_at; --want) {
      out.push_back(step(input_.take()));
    }
    return status;
  }

  Status fold(Run& out) {
    while (input_.is_open()) {
      Status status = input_.peek(kFoldedAtOnce);
      if (status.paused) return status;
      Ref result = status ? step(input_.take()) : Ref::of(state_, key_);
      if (status && !result.failed()) continue;
      out.push_back(std::move(result));
      state_.clear();
      input_.close();
    }
    return {};
  }

  // A failed element leaves the state as it is.
  Ref step(Ref ref) {
    if (ref.failed()) return ref;
    const Block& block = ref.block();
    key_ = ref.key();
    Columns values = state_;
    for (const Column& column : block.columns) values.push_back(column.slice(ref.row(), 1));
    try {
      values = function_.call(std::move(values), {&key_, 1});
    } catch (Error& error) {
      block.locate(ref.row(), error);
      return Ref::failure(std::move(error), key_);
    }
    for (size_t index = 0; index < state_.size(); ++index) {
      // Strings keep alive all that they were made from, which would be the whole history.
      Column& next = values.at(index);
      state_[index] = next.dtype() == DType::kString ? deep_copy(next) : std::move(next);
    }
    if (fold_) {
      // The last state has no origins to be checked at delivery.
      std::optional<Error> changed = changed_origin(block.origins, ref.row());
      return changed ? Ref::failure(std::move(*changed), key_) : std::move(ref);
    }
    values.erase(values.begin(), values.begin() + std::ssize(state_));
    return Ref::of(std::move(values), key_,
                   block.origins.rows() > 0 ? block.origins.slice(ref.row(), 1) : Column());
  }

  static constexpr int64_t kFoldedAtOnce = 64;

  ElementFunction function_;
  Columns state_;
  bool fold_;
  Key key_;
  Input input_;
};

// Each element ends in one more column, the predicate's verdict.
class TakeWhile final : public Stage {
 public:
  explicit TakeWhile(const StageSetup& setup) : input_(setup.start_input(setup.position)) {
    mark(setup.position);
  }

 private:
  Status fill(Run& out, int64_t want) override {
    Run run;
    Status status = mark_after(input_.pull(run, want), [this] { return input_.position(); });
    const Block* source = nullptr;
    Ref trimmed;
    for (Ref& ref : run) {
      if (ref.failed()) {
        out.push_back(std::move(ref));
        continue;
      }
      const Column& verdicts = ref.block().columns.back();
      if (verdicts.shape(ref.row()).rank() != 0) {
        Error error(Code::kInvalidArgument, "A predicate must return one boolean.");
        ref.block().locate(ref.row(), error);
        out.push_back(Ref::failure(std::move(error), ref.key()));
        continue;
      }
      if (!*verdicts.data<bool>(ref.row())) {
        // The verdict may come of wrong bytes.
        std::optional<Error> changed = changed_origin(ref.block().origins, ref.row());
        if (changed) out.push_back(Ref::failure(std::move(*changed), ref.key()));
        input_.close();
        break;
      }
      if (std::exchange(source, &ref.block()) != &ref.block()) {
        Block block = *source;
        block.columns.pop_back();
        trimmed = Ref::to(std::move(block), 0);
      }
      out.push_back(trimmed.share(ref.row(), ref.key()));
    }
    return status;
  }

  Input input_;
};

// Elements are one column. It holds every one that it has given, and so is restored by replay.
class Unique final : public Stage {
 public:
  explicit Unique(const StageSetup& setup) : input_(setup.start_input()) {}

 private:
  Status fill(Run& out, int64_t want) override {
    const size_t before = out.size();
    for (Run run; out.size() == before; run.clear()) {
      if (Status status = input_.pull(run, want); !status) return status;
      for (Ref& ref : run) {
        if (ref.failed() || seen_.insert(identity(ref)).second) out.push_back(std::move(ref));
      }
    }
    return {};
  }

  static std::string identity(const Ref& ref) {
    const Column& column = ref.block().columns.at(0);
    const Shape& shape = column.shape(ref.row());
    std::string bytes = shape.rank() == 0 ? "." : to_string(shape);
    if (column.dtype() != DType::kString) {
      return bytes.append(column.data(ref.row()), column.row_bytes(ref.row()));
    }
    for (const std::string_view item : column.items<std::string_view>(ref.row())) {
      bytes += join_text(item.size(), ":", item);
    }
    return bytes;
  }

  Input input_;
  std::unordered_set<std::string> seen_;
};

// "count" is -1 for an input that must not end. The error calls the input "subject", and ends with
// "advice".
class AssertCardinality final : public Stage {
 public:
  explicit AssertCardinality(const StageSetup& setup)
      : expected_(setup.attrs["count"].integer()),
        subject_(setup.attrs["subject"].text()),
        advice_(setup.attrs["advice"].text()) {
    SavedCursor saved = setup.saved("assert_cardinality");
    seen_ = saved.number(0, expected_ < 0 ? INT64_MAX / 2 : expected_);
    damaged_ = saved.number(0, 1) == 1;
    input_ = Input(setup.start_input(saved.input()));
  }

 private:
  Status fill(Run& out, int64_t want) override {
    if (!input_.is_open()) return {};
    if (seen_ == expected_) {
      Status status = input_.peek(1);
      if (status) refuse("has more");
      return status;
    }
    Status status;
    try {
      status = input_.pull(out, expected_ < 0 ? want : std::min(want, expected_ - seen_));
    } catch (const Error& error) {
      damaged_ = damaged_ || error.code == Code::kDataLoss;
      throw;
    }
    seen_ += status.count;
    if (status.ended() && !damaged_) refuse(join_text("ended after ", seen_));
    return mark_after(status, [this] {
      return in_step("assert_cardinality", {seen_, damaged_}, {input_.position()});
    });
  }

  [[noreturn]] void refuse(const std::string& finding) {
    input_.close();
    fail(Code::kFailedPrecondition, subject_, " was declared to have ",
         expected_ < 0 ? "no end" : join_text(expected_, " elements"), ", but it ", finding, ". ",
         advice_);
  }

  int64_t expected_;
  std::string subject_;
  std::string advice_;
  Input input_;
  int64_t seen_ = 0;
  bool damaged_ = false;  // An error has then said why elements are missing.
};

const StageRegistration kScan("scan", make_stage<Scan>);
const StageRegistration kTakeWhile("take_while", make_stage<TakeWhile>);
const StageRegistration kUnique("unique", make_stage<Unique>);
const StageRegistration kAssertCardinality("assert_cardinality", make_stage<AssertCardinality>);

}  // namespace
}  // namespace feedline
