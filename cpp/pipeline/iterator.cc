#include "pipeline/iterator.h"

#include "pipeline/cache_store.h"

namespace feedline {

Iterator::Iterator(std::shared_ptr<const Plan> plan, std::vector<uint64_t> epochs, Progress saved)
    : plan_(std::move(plan)),
      epochs_{std::move(epochs), 0, std::make_shared<FilledCaches>()},
      losses_(saved.losses),
      progress_(std::move(saved)),
      known_faults_(progress_.last_faults) {
  // An iterator made inside a Python function may outlive the pipeline that called that function.
  const WorkingFor itself(&cancel_);
  const Charging charging(&meters_[0]);
  Scope scope{&epochs_, 0, nullptr};
  if (const Attr& era = plan_->attrs()["era"]; !era.is_none()) scope.era = era.integer();
  if (progress_.position || progress_.elements == 0) {
    root_ = plan_->start(scope, progress_.position.value_or(Position()));
  } else {
    const auto replay = [this](const Scope& own) {
      StagePtr whole = plan_->start(own);
      whole->pass_over(progress_.elements, progress_.faults - progress_.last_faults);
      return whole;
    };
    root_ = std::make_unique<ReadAhead>(scope, Position(), replay, ReadAheadOptions());
  }
  ahead_ = dynamic_cast<ReadAhead*>(root_.get());
  if (ahead_ == nullptr) fail(Code::kInternal, "A plan must end in a stage that reads ahead.");
}

bool Iterator::wait_until_ready(std::chrono::milliseconds patience) {
  if (!element_.empty() || error_ || progress_.ended) return true;
  if (!ahead_->wait_until_ready(patience)) return false;
  try {
    const Status status = root_->pull(element_, 1);
    if (status.loss) losses_.count(*status.loss);
    if (status.paused) return false;
    if (status.ended()) losses_.finish();
  } catch (const Error& error) {
    if (known_faults_ > 0 && may_have_been_delivered(error)) {
      --known_faults_;
      return false;
    }
    error_ = std::current_exception();
  } catch (...) {
    error_ = std::current_exception();
  }
  known_faults_ = 0;
  return true;
}

std::optional<Ref> Iterator::next() {
  epochs_.caches->share_delivered(epochs_);
  if (error_) {
    // A restored iterator does not meet a transient error again, and would skip another instead.
    const int64_t faults = is_transient(error_) ? 0 : 1;
    progress_.faults += faults;
    progress_.last_faults += faults;
    std::rethrow_exception(std::exchange(error_, nullptr));
  }
  progress_.losses = losses_.counts();
  progress_.ended = element_.empty();
  if (progress_.ended) return std::nullopt;
  Ref element = std::move(element_.back());
  element_.clear();
  progress_.position = root_->position();
  ++progress_.elements;
  progress_.last_faults = 0;
  return element;
}

}  // namespace feedline
