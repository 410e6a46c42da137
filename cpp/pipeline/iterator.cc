#include "pipeline/iterator.h"

#include "pipeline/cache_store.h"
#include "pipeline/stall.h"

namespace feedline {
namespace {

bool holds_outage(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    return is_outage(error);
  } catch (...) {
    return false;
  }
}

}  // namespace

Iterator::Iterator(std::shared_ptr<const Plan> plan, std::vector<uint64_t> passes, Progress saved)
    : plan_(std::move(plan)),
      passes_{std::move(passes), 0, std::make_shared<FilledCaches>()},
      losses_(saved.losses),
      progress_(saved),
      known_faults_(saved.last_faults) {
  // An iterator made inside a Python function may outlive the pipeline that called that function.
  const WorkingFor itself(&cancel_);
  const Charging charging(&meters_[0]);
  root_ = plan_->start({&passes_, 0, nullptr});
  ahead_ = dynamic_cast<ReadAhead*>(root_.get());
  if (ahead_ == nullptr) fail(Code::kInternal, "A plan must end in a stage that reads ahead.");
  if (saved.elements == 0 || saved.ended) return;
  first_passes_ = passes_;
  catch_up_.emplace(*root_, saved, losses_, cancel_);
}

bool Iterator::wait_until_ready(std::chrono::milliseconds patience) {
  if (!element_.empty() || error_ || lost_ || progress_.ended) return true;
  if (catch_up_) {
    if (!catch_up_->wait_until_done(patience)) return false;
    lost_ = catch_up_->failure();
    catch_up_.reset();
    if (lost_) return true;
  }
  if (!ahead_->wait_until_ready(patience)) return false;
  try {
    losses_.counting([this] { root_->pull(element_, 1); });
    if (element_.empty()) losses_.finish();
  } catch (const Stalled&) {
    return false;
  } catch (...) {
    if (known_faults_ > 0 && !holds_outage(std::current_exception())) {
      --known_faults_;
      return false;
    }
    error_ = std::current_exception();
  }
  known_faults_ = 0;
  return true;
}

Column Iterator::next_origins() const {
  if (error_ || element_.empty() || element_.back().block().origins.rows() == 0) return {};
  return element_.back().block().origins.slice(element_.back().row(), 1);
}

std::optional<Columns> Iterator::next() {
  passes_.caches->share_delivered(passes_);
  if (lost_) std::rethrow_exception(lost_);
  if (error_) {
    // A restored iterator does not meet an outage again, and would pass over another error instead.
    const int64_t faults = holds_outage(error_) ? 0 : 1;
    progress_.faults += faults;
    progress_.last_faults += faults;
    std::rethrow_exception(std::exchange(error_, nullptr));
  }
  progress_.losses = losses_.total();
  progress_.ended = element_.empty();
  if (progress_.ended) return std::nullopt;
  Ref element = std::move(element_.back());
  element_.clear();
  ++progress_.elements;
  progress_.last_faults = 0;
  return std::move(element).take();
}

}  // namespace feedline
