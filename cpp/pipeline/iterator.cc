#include "pipeline/iterator.h"

#include "pipeline/stall.h"

namespace feedline {

Iterator::Iterator(std::shared_ptr<const Plan> plan, std::vector<uint64_t> passes)
    : plan_(std::move(plan)), passes_{std::move(passes)} {
  // An iterator made inside a Python function may outlive the pipeline that called that function.
  const WorkingFor nobody(nullptr);
  const Charging charging(&meters_[0]);
  root_ = plan_->start({&passes_, 0, nullptr});
  ahead_ = dynamic_cast<ReadAhead*>(root_.get());
  if (ahead_ == nullptr) fail(Code::kInternal, "A plan must end in a stage that reads ahead.");
}

bool Iterator::wait_until_ready(std::chrono::milliseconds patience) {
  if (!element_.empty() || error_) return true;
  if (!ahead_->wait_until_ready(patience)) return false;
  try {
    root_->pull(element_, 1);
  } catch (const Stalled&) {
    return false;
  } catch (...) {
    error_ = std::current_exception();
  }
  return true;
}

std::optional<Columns> Iterator::next() {
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  if (element_.empty()) return std::nullopt;
  Ref element = std::move(element_.back());
  element_.clear();
  ++position_;
  return std::move(element).take();
}

}  // namespace feedline
