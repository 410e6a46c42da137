#include "pipeline/losses.h"

#include <algorithm>

namespace feedline {
namespace {

constexpr int64_t kMostListedLosses = 1000;
constexpr size_t kLongestReason = 2000;

}  // namespace

void Losses::count(const Skipped& skipped) {
  if (total_ >= skipped.rule.max_errors) {
    Error error(skipped.error->foreign ? Code::kInvalidArgument : skipped.error->code,
                join_text(skipped.error->message, " This is not skipped, since max_errors=",
                          skipped.rule.max_errors, " has been reached."));
    error.blame = Blame::kOther;
    error.place = skipped.error->place;
    throw std::move(error);
  }
  ++total_;
  recall(skipped);
}

void Losses::recall(const Skipped& skipped) {
  const std::lock_guard lock(mutex_);
  if (std::ssize(first_) >= std::min(total(), kMostListedLosses)) return;
  first_.push_back({skipped.error->place, skipped.error->message.substr(0, kLongestReason)});
}

void Losses::report(const Skipped& skipped) {
  if (!skipped.rule.on_loss) return;
  const Error& error = *skipped.error;
  Column texts = Column::allocate(DType::kString, 1, {2});
  texts.mutable_data<std::string_view>()[0] = error.place.path;
  texts.mutable_data<std::string_view>()[1] = error.message;
  Column numbers = Column::allocate(DType::kInt64, 1, {2});
  numbers.mutable_data<int64_t>()[0] = error.place.record;
  numbers.mutable_data<int64_t>()[1] = error.place.offset;
  skipped.rule.on_loss->call({texts, numbers}, 0);
}

Losses::Account Losses::account() const {
  const std::lock_guard lock(mutex_);
  return {total_, first_};
}

}  // namespace feedline
