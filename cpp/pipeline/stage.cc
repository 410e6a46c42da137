#include "pipeline/stage.h"

#include <algorithm>
#include <iterator>

#include "base/cancel.h"
#include "pipeline/meter.h"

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

Status Stage::pull(Run& out, int64_t want) {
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

Status Stage::skip(int64_t count) { return has_answer() ? take_answer() : discard(count); }

Status Stage::discard(int64_t count) {
  Run dropped;
  Status status = pull(dropped, std::min(count, kLongestRun));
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
