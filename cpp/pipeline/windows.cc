// Stages that give datasets of their input's elements.
#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <numeric>

#include "base/random.h"
#include "ops/op.h"
#include "pipeline/counted_source.h"
#include "pipeline/holding_input.h"
#include "tensor/gather.h"
#include "tensor/holding.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

// The elements of a window. They are gathered when they are first read, which may be on a worker.
class Members final : public Memory {
 public:
  explicit Members(Run run) : size_(std::ssize(run)), run_(std::move(run)) {}
  explicit Members(Block block) : size_(block.rows), block_(std::move(block)) {}

  int64_t size() const { return size_; }
  const Block& block() {
    const std::lock_guard lock(mutex_);
    if (!run_.empty()) block_ = gather(std::exchange(run_, {}));
    return block_;
  }

  size_t bytes_of_columns(int64_t first, int64_t width) const {
    const std::lock_guard lock(mutex_);
    size_t bytes = 0;
    for (int64_t index = first; index < first + width; ++index) {
      for (const Ref& ref : run_) bytes += value_bytes(ref.block().columns[index], ref.row());
      if (run_.empty()) bytes += value_bytes(block_.columns[index]);
    }
    return bytes;
  }

  void add_parts_to(Footprint& footprint) const override {
    const std::lock_guard lock(mutex_);
    for (const Ref& ref : run_) ref.add_to(footprint);
    for (const Column& column : block_.columns) column.add_to(footprint);
    block_.origins.add_to(footprint);
  }

 private:
  int64_t size_;
  mutable std::mutex mutex_;
  Run run_;
  Block block_;
};

// Some neighbouring columns of a window's elements, as a dataset.
struct WindowValue final : DatasetValue {
  static Column make(std::shared_ptr<Members> members, int64_t first, int64_t width) {
    auto value = std::make_shared<WindowValue>();
    value->members = std::move(members);
    value->first = first;
    value->width = width;
    return Column::of_object(std::move(value));
  }

  Block own_columns() const {
    const Block& whole = members->block();
    Block part;
    part.rows = whole.rows;
    part.origins = whole.origins;
    part.columns.assign(whole.columns.begin() + first, whole.columns.begin() + first + width);
    return part;
  }

  StagePtr start(const Scope& scope, const Position& position) const override {
    StagePtr rows = std::make_unique<BlockRows>(Ref::to(own_columns(), scope.key));
    rows->start_at(position, nullptr);
    return rows;
  }

  void add_parts_to(Footprint& footprint) const override { footprint.add(*members); }
  size_t held_value_bytes() const override { return members->bytes_of_columns(first, width); }

  std::shared_ptr<const Object> detached() const override {
    auto copy = std::make_shared<WindowValue>();
    copy->members = std::make_shared<Members>(deep_copy(own_columns()));
    copy->width = width;
    return copy;
  }

  int64_t length() const override { return members->size(); }

  std::shared_ptr<Members> members;
  int64_t first = 0;
  int64_t width = 0;
};

// Gives a dataset for each value in an element. "widths" has their numbers of columns.
class Window final : public Stage {
 public:
  explicit Window(const StageSetup& setup)
      : shift_(setup.attrs["shift"].integer()),
        stride_(setup.attrs["stride"].integer()),
        drop_remainder_(setup.attrs["drop_remainder"].flag()),
        widths_(setup.attrs["widths"].integers()),
        saved_(setup.saved("window")),
        input_(setup, saved_.input()) {
    const int64_t size = setup.attrs["size"].integer();
    if (size < 1 || shift_ < 1 || stride_ < 1) {
      invalid("size, shift and stride must be at least 1: ", size, ", ", shift_, ", ", stride_,
              ".");
    }
    if (__builtin_mul_overflow(size - 1, stride_, &reach_) || reach_ == INT64_MAX) {
      reach_ = INT64_MAX - 1;
    }
    ++reach_;
  }

 private:
  Status fill(Run& out, int64_t want) override {
    if (input_.must_recall()) {
      if (Status status = restore(); status.paused) return status;
    }
    if (cursor_is_due(1)) {
      const int64_t size = std::ssize(buffer_);
      const Position held = input_.save_since(input_.taken() - size, size);
      mark(position_at("window", Numbers{size, gap_}, Positions{held}));
    }
    for (const size_t before = out.size(); want > 0; --want) {
      while (std::ssize(buffer_) < reach_ || gap_ > 0) {
        if (out.size() > before && input_.in_hand().empty()) return {};
        const int64_t missing = std::max(gap_, reach_ - std::ssize(buffer_));
        const int64_t later = (std::min(want, kLongestRun) - 1) * std::min(shift_, kLongestRun);
        Status status = input_.peek(std::min(missing, kLongestRun) + later);
        if (status.paused) return status;
        if (status.ended()) break;
        Ref ref = input_.take();
        if (gap_ > 0) {
          --gap_;
        } else {
          buffer_.push_back(std::move(ref));
          if (holding_.add({&buffer_.back(), 1})) trim();
        }
      }
      if (buffer_.empty() || (drop_remainder_ && std::ssize(buffer_) < reach_)) break;
      out.push_back(make_window());
      const int64_t dropped = std::min<int64_t>(shift_, std::ssize(buffer_));
      buffer_.erase(buffer_.begin(), buffer_.begin() + dropped);
      gap_ = shift_ - dropped;
    }
    return {};
  }

  Status restore() {
    if (SavedCursor saved = std::exchange(saved_, {})) {
      std::vector<int64_t> numbers(saved.number(0, std::min(reach_, input_.end_saved())));
      std::iota(numbers.begin(), numbers.end(), input_.end_saved() - std::ssize(numbers));
      input_.ask_for(numbers);
      gap_ = saved.number(0, shift_);
    }
    HoldingInput::Recalled recalled;
    Status status = input_.recall(recalled);
    std::ranges::move(recalled.elements, std::back_inserter(buffer_));
    return status;
  }

  void trim() {
    std::vector<Ref*> held;
    append_pointers(buffer_, held);
    holding_.trim(held);
    report_memory(holding_.heap_bytes_found());
  }

  Ref make_window() const {
    const uint64_t key = derive_key(buffer_.front().key(), buffer_.size());
    Run run;
    for (size_t index = 0; index < buffer_.size(); index += stride_) {
      if (buffer_[index].failed()) return buffer_[index].share(0, key);
      run.push_back(buffer_[index].share());
    }
    const auto members = std::make_shared<Members>(std::move(run));
    Columns windows;
    int64_t first = 0;
    for (const int64_t width : widths_) {
      windows.push_back(WindowValue::make(members, first, width));
      first += width;
    }
    return Ref::of(std::move(windows), key);
  }

  int64_t shift_;
  int64_t stride_;
  bool drop_remainder_;
  std::vector<int64_t> widths_;
  SavedCursor saved_;
  HoldingInput input_;
  int64_t reach_ = 0;  // From a window's first element to its last.
  int64_t gap_ = 0;    // Elements to skip before the next window.
  std::deque<Ref> buffer_;
  Holding holding_;
};

// Each element ends in two more columns: its group, and that group's size. Gives the group and a
// dataset as each fills up, and at the end the rest in ascending order, unless "drop_remainder".
class Group final : public Stage {
 public:
  explicit Group(const StageSetup& setup)
      : drop_remainder_(setup.attrs["drop_remainder"].flag()),
        input_(setup, setup.saved("group").input()) {}

 private:
  struct Pending {
    Run run;
    std::vector<Held> held;
    int64_t size = 0;
  };
  using Groups = std::map<int64_t, Pending>;

  // With more waiting than this, a cursor for each group would take longer than all the rest.
  static constexpr int64_t kMostForExactCursors = 8192;
  static constexpr int64_t kElementsPerCursor = 64;
  static constexpr size_t kFewGroups = 16;

  Status fill(Run& out, int64_t want) override {
    if (input_.must_recall()) {
      HoldingInput::Recalled recalled;
      if (Status status = input_.recall(recalled); status.paused) return status;
      for (size_t at = 0; at < recalled.held.size(); ++at) {
        add(std::move(recalled.elements[at]), recalled.held[at].number);
      }
    }
    const bool is_due = !position().cursor ||
                        input_.taken() - saved_at_ > kElementsPerCursor + waiting_ ||
                        (position().is_mixed() && waiting_ <= kMostForExactCursors);
    const size_t before = out.size();
    Status status = give(out, is_due ? 1 : want, want);
    if (!is_due || out.size() == before) return status;
    return mark_after(1, [this] { return here(); });
  }

  Position here() {
    std::vector<Held> held;
    held.reserve(waiting_);
    for (const auto& [group, pending] : groups_) {
      held.insert(held.end(), pending.held.begin(), pending.held.end());
    }
    saved_at_ = input_.taken();
    return position_at("group", Numbers(), Positions{input_.save(std::move(held))});
  }

  // Gives up to `want`, and reads ahead for `wanted_soon`.
  Status give(Run& out, int64_t want, int64_t wanted_soon) {
    const size_t before = out.size();
    while (std::ssize(out) - static_cast<int64_t>(before) < want) {
      if (out.size() > before && input_.in_hand().empty()) break;
      if (Status status = input_.peek(std::min(wanted_soon, kLongestRun) * last_size_)) {
        const int64_t number = input_.taken();
        Ref ref = input_.take();
        if (ref.failed()) {
          out.push_back(std::move(ref));
        } else if (const auto group = add(std::move(ref), number);
                   std::ssize(group->second.run) >= group->second.size) {
          out.push_back(finish(group));
        }
      } else if (status.paused || groups_.empty() || drop_remainder_) {
        return status;
      } else {
        out.push_back(finish(groups_.begin()));
      }
    }
    return {};
  }

  Groups::iterator add(Ref ref, int64_t number) {
    if (ref.failed()) refuse_position();
    const auto tail = std::span(ref.block().columns).last(2);
    const int64_t size = tail[1].integer(ref.row());
    if (size < 1) invalid("A window's size must be at least 1, not ", size, ".");
    const auto group = groups_.try_emplace(tail[0].integer(ref.row())).first;
    Pending& pending = group->second;
    last_size_ = std::min(size, kLongestRun);
    if (pending.run.empty()) {
      pending.size = size;
      // With many groups, most may stay small.
      const size_t room = groups_.size() <= kFewGroups ? last_size_ : 1;
      pending.run.reserve(room);
      pending.held.reserve(room);
    }
    const bool is_due = holding_.add({&ref, 1});
    pending.held.push_back({number, ref.key().element});
    pending.run.push_back(std::move(ref));
    ++waiting_;
    if (is_due) trim();
    return group;
  }

  Ref finish(Groups::iterator group) {
    Run& run = group->second.run;
    waiting_ -= std::ssize(run);
    const uint64_t key = derive_key(run.front().key(), run.size());
    const int64_t width = std::ssize(run.front().block().columns) - 2;
    Columns values = {Column::allocate(DType::kInt64, 1, {}),
                      WindowValue::make(std::make_shared<Members>(std::move(run)), 0, width)};
    *values[0].mutable_data<int64_t>() = group->first;
    groups_.erase(group);
    return Ref::of(std::move(values), key);
  }

  void trim() {
    std::vector<Ref*> held;
    for (auto& [group, pending] : groups_) append_pointers(pending.run, held);
    holding_.trim(held);
    report_memory(holding_.heap_bytes_found());
  }

  bool drop_remainder_;
  HoldingInput input_;
  Groups groups_;
  int64_t waiting_ = 0;
  int64_t saved_at_ = 0;
  int64_t last_size_ = 1;
  Holding holding_;
};

// The length of a window or of a tensor's slices, and kUnknownLength for any other dataset.
Columns window_length(const Call& call) {
  Column lengths = Column::allocate(DType::kInt64, call.rows, {});
  for (int64_t row = 0; row < call.rows; ++row) {
    *lengths.mutable_data<int64_t>(row) = length_of_value(call[0].slice(row, 1));
  }
  return {lengths};
}

const StageRegistration kWindow("window", make_stage<Window>);
const StageRegistration kGroup("group", make_stage<Group>);
const Registration kLength("window_length", stateless(window_length));

}  // namespace
}  // namespace feedline
