// Takes turns among the datasets that its input's elements are, in TensorFlow's order.
#include <algorithm>

#include "base/limits.h"
#include "pipeline/counter_record.h"
#include "pipeline/dataset_input.h"
#include "pipeline/lookup.h"
#include "pipeline/plan.h"
#include "tensor/holding.h"

namespace feedline {
namespace {

constexpr int64_t kMostShares = 1024;
constexpr int64_t kTurnsPerCursor = 64;

// "counters" are those that the inner datasets share.
class Interleave final : public Stage {
 public:
  explicit Interleave(const StageSetup& setup)
      : cycle_length_(setup.attrs["cycle_length"].integer()),
        block_length_(setup.attrs["block_length"].integer()),
        shares_(std::clamp<int64_t>(cycle_length_, 0, kMostShares)),
        scope_(setup.scope),
        counters_(setup),
        saved_(setup.saved("interleave")),
        input_(setup, saved_.input(), cycle_length_) {
    if (cycle_length_ < 1 || block_length_ < 1) {
      invalid("cycle_length and block_length must be at least 1, not ", cycle_length_, " and ",
              block_length_, ".");
    }
    // With one slot there are no turns to take.
    if (cycle_length_ == 1) block_length_ = INT64_MAX;
  }

  int64_t in_hand() const override {
    const int64_t each = least_ready();
    return open_slots_ == 1 ? each : each / block_length_ * block_length_ * open_slots_;
  }

 private:
  struct Slot {
    // Takes all that the stage has made already, so that whole rounds can be dealt from it.
    Status pull(Run& out, int64_t want) {
      if (ready.empty()) {
        const int64_t made = stage->in_hand();
        if (made <= want) return stage->pull(out, want);
        if (Status status = stage->pull(ready.refill(), made); !status) return status;
      }
      return ready.give(out, want);
    }

    Held element = {};
    Numbers first_epochs;
    Column dataset;
    StagePtr stage;
    RunQueue ready;
  };

  Status fill(Run& out, int64_t want) override {
    if (input_.elements().must_recall()) {
      if (Status status = restore(); status.paused) return status;
    }
    if (cursor_is_due(kTurnsPerCursor + 4 * std::ssize(slots_))) save();
    const size_t start = out.size();
    gathered_.clear();
    if (start == 0) out.reserve(std::min(want, in_hand()));
    while (want > 0 && (has_input_ || open_slots_ > 0)) {
      if (cursor_ == 0 && taken_ == 0 && (want -= deal_rounds(out, want)) == 0) break;
      if (cursor_ == slots_.size()) slots_.emplace_back();
      Slot& slot = slots_[cursor_];
      if (!slot.stage) {
        if (has_input_ && out.size() > start) break;
        if (Status status = open(slot); !status) {
          if (status.paused) return status;
          advance();
          continue;
        }
      }
      Status status = slot.pull(out, std::min(want, block_length_ - taken_));
      if (status.paused) return status;
      const int64_t pulled = status.count;
      want -= pulled;
      taken_ += pulled;
      if (pulled == 0) {
        slot.stage.reset();
        slot.dataset = {};
        --open_slots_;
      }
      if (pulled == 0 || taken_ == block_length_) advance();
      // Each turn may add a whole block, so a long run is cut short for its consumer to see to.
      if (pulled > 0 && gathered_.add(std::span(out).last(pulled))) break;
    }
    return {};
  }

  // What each open dataset has in hand at least, or 0 if another is to be opened.
  int64_t least_ready() const {
    if (open_slots_ == 0 || (has_input_ && open_slots_ < cycle_length_)) return 0;
    int64_t least = INT64_MAX;
    for (const Slot& slot : slots_) least = slot.stage ? std::min(least, slot.ready.size()) : least;
    return least;
  }

  // Gives as many whole rounds of turns as the elements in hand allow, and returns how many those
  // are. A turn is often for one element, which is too little work for a pull.
  int64_t deal_rounds(Run& out, int64_t want) {
    const int64_t each = std::min(least_ready(), want / std::max<int64_t>(open_slots_, 1));
    if (each < block_length_) return 0;
    const int64_t rounds = each / block_length_;
    const int64_t round = block_length_ * open_slots_;
    out.resize(out.size() + rounds * round);
    Ref* first = &out[out.size() - rounds * round];
    for (Slot& slot : slots_) {
      if (!slot.stage) continue;
      Ref* from = slot.ready.take_in_place(rounds * block_length_);
      for (int64_t place = 0; place < block_length_; ++place, ++first, ++from) {
        for (int64_t turn = 0; turn < rounds; ++turn) {
          first[turn * round] = std::move(from[turn * block_length_]);
        }
      }
    }
    return rounds * round;
  }

  // If the element failed, its error is thrown in the place of all that it would have given.
  Status open(Slot& slot) {
    HoldingInput& elements = input_.elements();
    Status status = input_.peek();
    if (status.ended() && std::exchange(has_input_, false)) {
      elements.close();
      if (elements.position().is_mixed()) save();
    }
    if (!status) return status;
    slot.element = {elements.taken(), elements.in_hand()[0].key().element};
    slot.first_epochs = counters_.values();
    slot.stage = input_.start_next(scope_.epochs, slot.dataset);
    ++open_slots_;
    if (elements.position().is_mixed()) save();
    return status;
  }

  void save() {
    Numbers numbers = {static_cast<int64_t>(cursor_), taken_, has_input_, std::ssize(slots_),
                       open_slots_};
    std::vector<Held> held;
    Positions inputs(1);
    for (const Slot& slot : slots_) {
      if (!slot.stage) continue;
      numbers.push_back(&slot - slots_.data());
      numbers.insert(numbers.end(), slot.first_epochs.begin(), slot.first_epochs.end());
      held.push_back(slot.element);
      inputs.push_back(slot.stage->position().before(slot.ready.size()));
    }
    counters_.append_to(numbers);
    inputs[0] = input_.elements().save(std::move(held));
    Position position = position_at("interleave", std::move(numbers), std::move(inputs));
    if (counters_.size() == 0 || !position.replays_epochs()) mark(std::move(position));
  }

  Status restore() {
    HoldingInput::Recalled recalled;
    if (Status status = input_.elements().recall(recalled); status.paused) return status;
    cursor_ = saved_.number(0, cycle_length_ - 1);
    taken_ = saved_.number(0, block_length_ - 1);
    has_input_ = saved_.number(0, 1) == 1;
    slots_.resize(saved_.number(cursor_, std::min(cycle_length_, input_.elements().taken() + 1)));
    for (size_t place = 0, at = 0, count = saved_.count(); place < count; ++place) {
      Slot& slot = slots_[saved_.number(0, std::ssize(slots_) - 1)];
      slot.first_epochs = saved_.numbers(counters_.size());
      const Position position = saved_.input();
      if (slot.stage) refuse_position();
      if (at == recalled.places.size() || recalled.places[at] != place) {
        if (&slot == slots_.data() + cursor_) taken_ = 0;
        continue;
      }
      slot.element = recalled.held[at];
      counters_.set(slot.first_epochs);
      slot.stage =
          input_.start(std::move(recalled.elements[at++]), position, scope_.epochs, slot.dataset);
      ++open_slots_;
    }
    counters_.raise_to(saved_.numbers(counters_.size()));
    return {};
  }

  void advance() {
    taken_ = 0;
    if (++cursor_ >= (has_input_ ? static_cast<size_t>(cycle_length_) : slots_.size())) cursor_ = 0;
  }

  int64_t cycle_length_;
  int64_t block_length_;
  ReaderShare shares_;  // Or the first datasets to start would take all.
  Scope scope_;
  CounterRecord counters_;
  SavedCursor saved_;
  DatasetInput input_;
  bool has_input_ = true;
  std::vector<Slot> slots_;
  Holding gathered_;
  size_t cursor_ = 0;
  int64_t taken_ = 0;
  int64_t open_slots_ = 0;
};

// For files that are read side by side. Stretch i begins at position "starts"[i]. In it the same
// files take turns, and their first records are "firsts" from "turns"[i] to "turns"[i + 1].
Fetch interleaved_lookup(const Attr& attrs) {
  return [starts = attrs["starts"].integers(), turns = attrs["turns"].integers(),
          firsts = attrs["firsts"].integers(), input = input_lookups(attrs).at(0)](Wanted wanted) {
    for (int64_t& position : wanted.positions) {
      const size_t stretch = part_at(starts, position);
      const int64_t files = turns.at(stretch + 1) - turns.at(stretch);
      const int64_t turn = position - starts[stretch];
      position = firsts.at(turns[stretch] + turn % files) + turn / files;
    }
    return input(std::move(wanted));
  };
}

const StageRegistration kInterleave("interleave", make_stage<Interleave>);
const LookupRegistration kInterleavedLookup("interleaved", interleaved_lookup);

}  // namespace
}  // namespace feedline
