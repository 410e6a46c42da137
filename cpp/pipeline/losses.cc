#include "pipeline/losses.h"

#include <algorithm>
#include <numeric>

namespace feedline {
namespace {

constexpr int64_t kMostListedLosses = 1000;
constexpr size_t kLongestReason = 2000;

// An endless input has no end at which to find that nothing in it is good.
constexpr int64_t kMostBadBeforeGood = 10000;

}  // namespace

SkipRule::SkipRule(const Attr& attrs)
    : is_nested(attrs["nested"].flag()),
      number(attrs["number"].is_none() ? 0 : attrs["number"].integer()),
      fewest_bad_(attrs["fewest_bad"].integer()) {
  if (!attrs["max_errors"].is_none()) max_errors = attrs["max_errors"].integer();
  if (!attrs["on_loss"].is_none()) on_loss = attrs["on_loss"].object<Callback>();
}

void SkipRule::note_bad(const Error& error) const {
  if (has_met_good()) return;
  if (++bad_before_good_ % kMostBadBeforeGood != 0 || max_errors != INT64_MAX) return;
  refuse_to_skip(error, "the first ", kMostBadBeforeGood, " elements all failed. If the data is ",
                 "really that bad, give ignore_errors a max_errors that allows for it.");
}

void SkipRule::require_good(const Error& refusal) const {
  if (has_met_good() || bad_before_good_ < fewest_bad_) return;
  refuse_to_skip(refusal,
                 "every element that came this far failed, which suggests a mistake in the ",
                 "program.");
}

Losses::Losses(std::vector<int64_t> counts) : counts_(std::move(counts)) {}

void Losses::count(const Loss& loss) {
  const SkipRule& rule = *loss.rule;
  {
    const std::lock_guard lock(mutex_);
    counts_.resize(std::max(counts_.size(), rule.number + 1));
    if (counts_[rule.number] >= rule.max_errors) {
      refuse_to_skip(*loss.error, "max_errors=", rule.max_errors, " has been reached.");
    }
    ++counts_[rule.number];
    if (std::ssize(first_) < kMostListedLosses) {
      first_.push_back({loss.error->place, loss.error->message.substr(0, kLongestReason)});
    }
  }
  if (is_refusal(*loss.error)) first_refusals_.try_emplace(loss.rule, loss.error);
  report(loss);
}

void Losses::finish() {
  for (const auto& [rule, refusal] : std::exchange(first_refusals_, {})) {
    if (rule->is_nested) rule->require_good(*refusal);
  }
}

void Losses::report(const Loss& loss) {
  if (!loss.rule->on_loss) return;
  const Error& error = *loss.error;
  Column texts = Column::allocate(DType::kString, 1, {2});
  texts.mutable_data<std::string_view>()[0] = error.place.path;
  texts.mutable_data<std::string_view>()[1] = error.message;
  Column numbers = Column::allocate(DType::kInt64, 1, {2});
  numbers.mutable_data<int64_t>()[0] = error.place.record;
  numbers.mutable_data<int64_t>()[1] = error.place.offset;
  loss.rule->on_loss->call({texts, numbers}, 0);
}

Losses::Account Losses::account() const {
  const std::lock_guard lock(mutex_);
  return {std::reduce(counts_.begin(), counts_.end()), first_};
}

int64_t consume(Stage& stage, Run& out, int64_t most, Losses& losses) {
  int64_t count = 0;
  while (count < most) {
    const Status status = stage.pull(out, std::min(most - count, kLongestRun));
    if (status.ended()) break;
    if (status.loss) losses.count(*status.loss);
    count += status.count;
  }
  return count;
}

}  // namespace feedline
