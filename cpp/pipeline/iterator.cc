#include "pipeline/iterator.h"

namespace feedline {

Iterator::Iterator(std::shared_ptr<const Plan> plan, std::vector<uint64_t> passes)
    : plan_(std::move(plan)), passes_{std::move(passes)} {
  // An iterator made inside a Python function may outlive the pipeline that called that function.
  const WorkingFor nobody(nullptr);
  root_ = plan_->start({&passes_, 0, nullptr});
  ahead_ = dynamic_cast<ReadAhead*>(root_.get());
  if (ahead_ == nullptr) fail(Code::kInternal, "A plan must end in a stage that reads ahead.");
}

std::optional<Columns> Iterator::next() {
  element_.clear();
  if (root_->pull(element_, 1) == 0) return std::nullopt;
  ++position_;
  return std::move(element_[0]).take();
}

}  // namespace feedline
