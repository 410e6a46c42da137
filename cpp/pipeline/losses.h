// The account of what `ignore_errors` has dropped.
//
// A loss goes down the pipeline in its turn, with a pause (see Status), and the consumer counts it.
// So the account follows what was delivered, whatever was read ahead.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/error.h"
#include "ops/attr.h"
#include "pipeline/stage.h"

namespace feedline {

// Whether an operation refused bytes that are as they were written. The program may be at fault.
inline bool is_refusal(const Error& error) {
  return error.blame == Blame::kData && error.code != Code::kDataLoss;
}

// Throws `cause` as an error that no stage may skip.
template <typename... Parts>
[[noreturn]] void refuse_to_skip(const Error& cause, const Parts&... reason) {
  Error error(cause.foreign ? Code::kInvalidArgument : cause.code,
              join_text(cause.message, " This is not skipped, since ", reason...));
  error.blame = Blame::kOther;
  error.place = cause.place;
  throw std::move(error);
}

// What all epochs of one stage share, on any thread.
class SkipRule final : public Object {
 public:
  explicit SkipRule(const Attr& attrs);

  // A stage that meets nothing but bad elements shows a fault of the program. The last two throw
  // an error that cannot be skipped: after too many, or if no good one came before the end.
  bool has_met_good() const { return has_met_good_.load(std::memory_order_relaxed); }
  void note_good() const { has_met_good_.store(true, std::memory_order_relaxed); }
  void note_bad(const Error& error) const;
  void require_good(const Error& refusal) const;

  int64_t max_errors = INT64_MAX;
  // May be null. Takes the path and the reason, and then the record and the offset.
  std::shared_ptr<const Callback> on_loss;
  bool is_nested;
  size_t number;  // Among those of its plan.

 private:
  int64_t fewest_bad_;  // That make a case against the program.
  mutable std::atomic<bool> has_met_good_{false};
  mutable std::atomic<int64_t> bad_before_good_{0};
};

struct Loss {
  std::shared_ptr<const Error> error;
  std::shared_ptr<const SkipRule> rule;
};

// One thread at a time may count. Any may read.
class Losses {
 public:
  struct Entry {
    Place place;
    std::string reason;
  };
  struct Account {
    int64_t total = 0;
    std::vector<Entry> first;
  };

  // `counts` are those of the iteration whose position is restored.
  explicit Losses(std::vector<int64_t> counts = {});

  // Counts it, and tells the user. Throws if it is one too many.
  void count(const Loss& loss);

  // Throws, once, if a stage in nested datasets has refused all their elements.
  void finish();

  // For each rule, by its number.
  const std::vector<int64_t>& counts() const { return counts_; }
  Account account() const;

 private:
  static void report(const Loss& loss);

  mutable std::mutex mutex_;
  std::vector<int64_t> counts_;
  std::vector<Entry> first_;
  std::map<std::shared_ptr<const SkipRule>, std::shared_ptr<const Error>> first_refusals_;
};

// For a consumer that can wait: pulls through all pauses until it has appended `most` elements to
// `out`, or the stage ends. Returns how many.
int64_t consume(Stage& stage, Run& out, int64_t most, Losses& losses);

}  // namespace feedline
