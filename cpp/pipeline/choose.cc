// The stage for mixtures. Each element of its first input chooses which of the others gives the
// next element: by its number or, if there are weights, as a fraction of their sum.
//
// A restore may give the mixture other weights and sources, and so begins a new *era*. "eras" lists
// them all. Each has the "sources" of its time, as numbers among the present ones or else -1, and
// perhaps their "weights". "branches" has a number for each source, from which its keys come.
//
// The cursor has the positions of the inputs, and these numbers:
//
//   its era, which orders the sources; 1 if it is to be replayed from one further position instead;
//   for each source, 1 if it has ended, and the number of elements that it has given;
//   for each source, the count and the values of its "source_counters" when it was started;
//   the "counters" for whose epochs the inputs compete.
#include <algorithm>

#include "pipeline/counter_record.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

constexpr std::string_view kChooseKind = "choose";
constexpr int64_t kRemoved = -1;
constexpr int64_t kNoChoice = INT64_MIN;

struct ChooseCursor final : Cursor {
  ChooseCursor(Numbers state, Positions positions, std::vector<uint32_t> chosen)
      : Cursor(kChooseKind, std::move(state), std::move(positions)), run(std::move(chosen)) {
    is_mixed = true;
  }

  Position settle(const Position& position) const override {
    const int64_t back = std::max<int64_t>(-position.skip, 0);
    Cursor plain = *this;
    for (const uint32_t source : std::span(run).last(back)) {
      --plain.inputs[0].skip;
      --plain.inputs[1 + source].skip;
      --plain.numbers[3 + 2 * source];
    }
    if (numbers[1] == 1) plain.inputs.back().skip -= back;
    return plain.settle(position.before(-back));
  }

  std::vector<uint32_t> run;  // Where each element of the last run came from.
};

// The position that a saved one is reached from.
Position replayed_from(const Position& saved) {
  SavedCursor cursor(saved, kChooseKind);
  cursor.number();
  if (cursor.number(0, 1) == 0) return saved;
  if (saved.cursor->inputs.empty()) refuse_position();
  Position start = saved.cursor->inputs.back();
  start.skip += std::min(saved.skip, INT64_MAX - start.skip);
  start.faults += std::min(saved.faults, INT64_MAX - start.faults);
  start.ended = saved.ended;
  return start;
}

class Choose final : public Stage {
 public:
  explicit Choose(const StageSetup& setup)
      : stop_on_empty_(setup.attrs["stop_on_empty"].flag()),
        skips_(!setup.attrs["skip_order"].is_none()),
        endless_(setup.attrs["endless"].flag()),
        shared_(setup),
        sources_(setup.inputs.size() - 1) {
    const Attr::List& eras = setup.attrs["eras"].list();
    last_era_ = std::ssize(eras) - 1;
    Scope scope = setup.scope;
    const Attr& era = eras.at(std::min(std::exchange(scope.era, 0), last_era_));
    const Position start = replayed_from(setup.position);
    SavedCursor saved(start, kChooseKind);
    choices_ = Input(setup.inputs[0]->start(scope.branch(0), saved.input()));
    const Attr& saved_era = eras[saved.number(0, last_era_)];
    saved.number(0, 0);
    const std::vector<int64_t> saved_sources = saved_era["sources"].integers();
    Source removed;
    for (const int64_t index : saved_sources) {
      Source& source = index == kRemoved ? removed : sources_.at(index);
      source.has_ended = saved.number(0, 1) == 1;
      source.given = saved.number(0, INT64_MAX / 2);
      source.input.close_at(saved.input());
    }
    for (const int64_t index : saved_sources) {
      (index == kRemoved ? removed : sources_[index]).first_epochs = saved.numbers(saved.count());
    }
    start_sources(setup, scope, sources_to_read(era));
    // Other sources may share other counters.
    if (saved_sources == eras.back()["sources"].integers()) {
      shared_.raise_to(saved.numbers(shared_.size()));
    }
    start_at(start, setup.scope.epochs);
  }

  // A run ends where an input has no more in hand.
  int64_t in_hand() const override {
    int64_t made = choices_.made();
    for (const Source& source : sources_) {
      if (source.input.is_open() && source.input.made() == 0) made = 0;
    }
    return made;
  }

 private:
  struct Source {
    Input input;
    Numbers first_epochs;  // Empty until it has been started.
    bool has_ended = false;
    int64_t given = 0;
    // In a skip that was interrupted.
    int64_t owed = 0;
    int64_t skipped = 0;
  };

  // Inputs are read in runs of at most this, since some may be chosen rarely.
  static constexpr int64_t kLookahead = 64;
  static constexpr int64_t kFractionsAhead = 512;

  // One that goes on begins in the epochs that it had, and a new one after all those.
  void start_sources(const StageSetup& setup, const Scope& scope, std::vector<int64_t> indices) {
    std::erase_if(indices, [&](int64_t at) { return at == kRemoved || sources_.at(at).has_ended; });
    std::stable_partition(indices.begin(), indices.end(),
                          [&](int64_t at) { return !sources_[at].first_epochs.empty(); });
    const std::vector<int64_t> branches = setup.attrs["branches"].integers();
    for (const int64_t index : indices) {
      Source& source = sources_[index];
      const CounterRecord counters(setup.attrs["source_counters"].list().at(index), scope.epochs);
      const Numbers before = counters.values();
      if (source.first_epochs.empty()) source.first_epochs = before;
      if (source.first_epochs.size() != counters.size()) refuse_position();
      counters.set(source.first_epochs);
      // A lone source has the keys that it would have without the mixture.
      const Scope own = branches.at(index) == 0 ? scope : scope.branch(branches[index]);
      source.input = Input(setup.inputs[index + 1]->start(own, source.input.position()));
      counters.raise_to(before);
    }
    left_ = std::ssize(indices);
  }

  std::vector<int64_t> sources_to_read(const Attr& era) {
    std::vector<int64_t> listed = era["sources"].integers();
    if (era["weights"].is_none()) return listed;
    double sum = 0;
    for (size_t at = 0; at < listed.size(); ++at) {
      const double weight = era["weights"].list().at(at).real();
      if (weight == 0) continue;
      weighted_.push_back(listed[at]);
      bounds_.push_back(sum += weight);
    }
    return weighted_;
  }

  Status fill(Run& out, int64_t want) override {
    const size_t before = out.size();
    std::vector<uint32_t> run;
    run.reserve(std::min(want, kLookahead * left_));
    Status status = take_turns(out, want, run);
    if (!run.empty()) mark_run(static_cast<int64_t>(out.size() - before), std::move(run));
    return status;
  }

  // Once it has an element, it pulls no input. So it can pause or throw only before the first.
  Status take_turns(Run& out, int64_t want, std::vector<uint32_t>& run) {
    const auto ready = [&](Input& input) { return run.empty() || !input.in_hand().empty(); };
    while (std::ssize(run) < want && left_ > 0 && ready(choices_)) {
      // Fractions cost next to nothing, and each pull ends a run.
      const int64_t ahead = bounds_.empty() ? want : std::max(want, kFractionsAhead);
      if (Status status = choices_.peek(ahead); !status) return status.paused ? status : close();
      const Ref& next = choices_.in_hand()[0];
      const int64_t choice = choice_in(next);
      if (choice < 0 || choice >= std::ssize(sources_)) {
        if (!run.empty()) break;
        if (next.failed()) return choices_.pull(out, 1);
        choices_.take();
        if (!bounds_.empty()) continue;
        invalid("The choice ", choice, " names none of the ", sources_.size(), " datasets.");
      }
      Source& chosen = sources_[choice];
      if (!ready(chosen.input)) break;
      Status status = chosen.input.peek_all(std::min(want, kLookahead));
      if (status.paused) return status;
      choices_.take();
      if (status) {
        out.push_back(chosen.input.take());
        run.push_back(choice);
        ++chosen.given;
      } else if (chosen.input.is_open()) {
        chosen.has_ended = true;
        chosen.input.close();
        if (--left_ == 0 || stop_on_empty_) return close();
      }
    }
    return {};
  }

  int64_t choice_in(const Ref& ref) const {
    if (ref.failed()) return kNoChoice;
    const Column& column = ref.block().columns.at(0);
    if (bounds_.empty()) return column.integer(ref.row());
    const double draw = *column.data<double>(ref.row()) * bounds_.back();
    // A binary search without branches, since no draw can be predicted.
    size_t first = 0;
    for (size_t count = bounds_.size(); count > 1; count -= count / 2) {
      first += count / 2 * static_cast<size_t>(!(draw < bounds_[first + count / 2 - 1]));
    }
    return weighted_[first];
  }

  // Counts how often each input would be chosen, and then lets each skip that many.
  Status discard(int64_t count) override {
    if (!skips_ || left_ == 0) return Stage::discard(count);
    // Choices may go on for ever after the inputs have run out.
    Status status = tally_choices(endless_ ? count : std::min(count, kLongestRun));
    if (status.paused) return status;
    for (Source& source : sources_) {
      status = source.input.skip_until(source.owed, source.skipped);
      if (status.paused) return status;
    }
    int64_t total = 0;
    for (Source& source : sources_) {
      total += source.skipped;
      source.given += source.skipped;
      source.owed = source.skipped = 0;
    }
    tallied_ = 0;
    if (total == 0) return Stage::discard(1);
    mark_run(total, {});
    return total;
  }

  // Stops at a choice that is at fault, which is left to `fill`.
  Status tally_choices(int64_t count) {
    for (; tallied_ < count; ++tallied_) {
      if (Status status = choices_.peek(count - tallied_); !status) return status;
      const int64_t choice = choice_in(choices_.in_hand()[0]);
      if (choice < 0 || choice >= std::ssize(sources_)) break;
      choices_.take();
      ++sources_[choice].owed;
    }
    return {};
  }

  // Inputs that compete for epochs must begin them in the same order again. If one would do so on
  // its way to this position, all go there together from an earlier one.
  void mark_run(int64_t count, std::vector<uint32_t> run) {
    Numbers numbers = {last_era_, 0};
    Positions positions = {choices_.position()};
    numbers.reserve(2 + 6 * sources_.size());
    positions.reserve(2 + sources_.size());
    for (const Source& source : sources_) {
      numbers.insert(numbers.end(), {source.has_ended, source.given});
      positions.push_back(source.input.position());
    }
    for (const Source& source : sources_) {
      numbers.push_back(std::ssize(source.first_epochs));
      numbers.insert(numbers.end(), source.first_epochs.begin(), source.first_epochs.end());
    }
    shared_.append_to(numbers);
    const bool replays =
        shared_.size() > 0 && std::ranges::any_of(positions, &Position::replays_epochs);
    if (replays) {
      numbers[1] = 1;
      // The position so far is one of the two kinds, and has counted all that came after it.
      const Position& last = position();
      const bool was_replayed = last.cursor && last.cursor->numbers[1] == 1;
      Position earlier = was_replayed ? last.cursor->inputs.back() : Position{last.cursor};
      earlier.skip += last.skip + count;
      earlier.faults += last.faults;
      positions.push_back(std::move(earlier));
    }
    static_cast<void>(mark_after(count, [&] {
      return position_at<ChooseCursor>(std::move(numbers), std::move(positions), std::move(run));
    }));
  }

  Status close() {
    left_ = 0;
    choices_.close();
    for (Source& source : sources_) source.input.close();
    return {};
  }

  bool stop_on_empty_;
  bool skips_;
  bool endless_;
  CounterRecord shared_;
  Input choices_;
  std::vector<Source> sources_;
  int64_t last_era_ = 0;
  // The sources that have a weight, and the sums of the weights up to each.
  std::vector<int64_t> weighted_;
  std::vector<double> bounds_;
  int64_t left_ = 0;
  int64_t tallied_ = 0;
};

const StageRegistration kChoose("choose", make_stage<Choose>);

}  // namespace
}  // namespace feedline
