#include "pipeline/stage.h"

#include <algorithm>
#include <iterator>

#include "base/cancel.h"
#include "base/finally.h"
#include "pipeline/meter.h"
#include "pipeline/plan.h"

namespace feedline {

bool is_transient(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    return is_transient(error);
  } catch (...) {
    return false;
  }
}

std::exception_ptr unskippable(Error error) {
  return std::make_exception_ptr(LostPosition(std::move(error)));
}

bool may_have_been_delivered(const Error& error) {
  return !is_transient(error) && dynamic_cast<const LostPosition*>(&error) == nullptr;
}

void refuse_early_end() {
  fail(Code::kFailedPrecondition, Blame::kOther, "This time the data ends before the position at ",
       "which the state was saved. Its files and its Python functions must give the same in every ",
       "run.");
}

Stage::Stage() : meter_(Meter::current()) {}

Stage::~Stage() { report_memory(0); }

void Stage::report_memory(size_t bytes) {
  const auto held = static_cast<int64_t>(bytes);
  const int64_t change = held - std::exchange(reported_bytes_, held);
  if (meter_ != nullptr && change != 0) meter_->add_bytes(change);
}

Status Stage::take_answer() {
  if (postponed_error_) std::rethrow_exception(std::exchange(postponed_error_, nullptr));
  return std::exchange(postponed_pause_, {});
}

uint64_t Stage::epoch_changes() const { return epochs_ == nullptr ? 0 : epochs_->changes; }

void Stage::mark(Position position) {
  position_ = std::move(position);
  changes_at_mark_ = epoch_changes();
  is_placed_ = true;
}

void Stage::start_at(const Position& position, const Epochs* epochs) {
  if (epochs_ == nullptr) epochs_ = epochs;
  if (is_placed_) return;
  mark(position);
  ended_ = position.ended;
  if (!ended_) pass_over(position.skip, position.faults);
}

void Stage::pass_over(int64_t elements, int64_t faults) { owed_ = {elements, faults}; }

Status Stage::catch_up() {
  // Until now its position was the goal. On the way there it counts as it did the first time.
  if (!std::exchange(is_catching_up_, true)) position_.skip = position_.faults = 0;
  while (owed_.elements > 0) {
    if (lost_) std::rethrow_exception(lost_);
    check_cancelled();
    try {
      // Its losses and its errors were delivered before the position was saved.
      const Status status = skip_now(owed_.elements);
      if (status.paused && !status.loss) return status;
      if (status.ended()) owed_.faults = 0;
      if (status.ended()) refuse_early_end();
      owed_.elements -= status.count;
      position_.skip += status.count;
    } catch (const Error& error) {
      if (!may_have_been_delivered(error)) throw;
      // One that the saved iteration did not meet has cost elements, and would shift the rest.
      if (--owed_.faults < 0) lost_ = unskippable(error);
      ++position_.faults;
    }
  }
  return {};
}

template <typename Call>
Status Stage::tallied(const Call& call) {
  const uint64_t changes = changes_at_mark_ = epoch_changes();
  const Finally note_epochs([&] {
    if (epoch_changes() == changes) return;
    ++tally_.epochs;
    position_.skips_epochs = position_.skips_epochs || epoch_changes() != changes_at_mark_;
  });
  try {
    Status status = owed_.elements > 0 ? catch_up() : Status();
    if (!status.paused) status = call();
    tally_.elements += std::min(status.count, INT64_MAX - tally_.elements);
    position_.skip += std::min(status.count, INT64_MAX - std::max<int64_t>(position_.skip, 0));
    position_.ended = position_.ended || status.ended();
    gave_elements_ = status.count > 0 || (gave_elements_ && !status.loss);
    return status;
  } catch (const Error& error) {
    const int64_t faults = is_transient(error) ? 0 : 1;
    tally_.faults += faults;
    position_.faults += faults;
    gave_elements_ = false;
    throw;
  }
}

Status Stage::pull(Run& out, int64_t want) {
  return tallied([&] { return pull_now(out, want); });
}

Status Stage::skip(int64_t count) {
  return tallied([&] { return skip_now(count); });
}

Status Stage::pull_now(Run& out, int64_t want) {
  if (has_answer()) return take_answer();
  check_cancelled();
  // The consumer works for no meter: it only takes what is ready, and counts that itself.
  const Charging charging(Meter::current() == nullptr ? nullptr : meter_);
  const size_t before = out.size();
  try {
    if (Status status = fill(out, want); status.paused) {
      if (out.size() == before) return status;
      postponed_pause_ = std::move(status);
    }
  } catch (...) {
    if (out.size() == before) throw;
    postponed_error_ = std::current_exception();
  }
  ended_ = out.size() == before;
  const auto count = static_cast<int64_t>(out.size() - before);
  // What a stage pulls from those that share its meter is not its output.
  if (meter_ != nullptr && charging.switched()) {
    meter_->elements.fetch_add(count, std::memory_order_relaxed);
  }
  return count;
}

Status Stage::discard(int64_t count) {
  Run dropped;
  Status status = pull_now(dropped, std::min(count, kLongestRun));
  Ref::release_all(dropped);
  return status;
}

int64_t RunQueue::give(Run& out, int64_t want) {
  const int64_t count = std::min(want, size());
  if (count > 0 && count == std::ssize(run_) && out.empty()) {
    out.swap(run_);
  } else {
    const auto first = std::make_move_iterator(run_.data() + std::exchange(next_, next_ + count));
    out.insert(out.end(), first, first + count);
  }
  return count;
}

}  // namespace feedline
