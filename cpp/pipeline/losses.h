// The account of what `ignore_errors` has dropped.
//
// A loss is thrown down the pipeline in its turn, like an error that belongs to no element, and is
// counted by the consumer. So the account follows what was delivered, whatever was read ahead.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/error.h"
#include "ops/attr.h"
#include "pipeline/stall.h"

namespace feedline {

struct SkipRule {
  int64_t max_errors = INT64_MAX;
  // May be null. Takes the path and the reason, and then the record and the offset.
  std::shared_ptr<const Callback> on_loss;
};

struct Skipped : Stalled {
  Skipped(std::shared_ptr<const Error> cause, SkipRule its_rule)
      : error(std::move(cause)), rule(std::move(its_rule)) {}

  std::shared_ptr<const Error> error;
  SkipRule rule;
};

// One thread at a time may count. Any may read.
class Losses {
 public:
  struct Loss {
    Place place;
    std::string reason;
  };
  struct Account {
    int64_t total = 0;
    std::vector<Loss> first;
  };

  // `total` is that of the iteration whose position is restored.
  explicit Losses(int64_t total = 0) : total_(total) {}

  // Runs `pull`, and counts a loss that it throws. That is thrown on, as the Stalled that it is,
  // unless it is one too many and becomes an error.
  template <typename Pull>
  void counting(const Pull& pull) {
    try {
      pull();
    } catch (const Skipped& skipped) {
      count(skipped);
      report(skipped);
      throw;
    }
  }

  // Lists a loss that is met again while restoring. The total has it already.
  void recall(const Skipped& skipped);

  int64_t total() const { return total_; }
  Account account() const;

 private:
  void count(const Skipped& skipped);
  static void report(const Skipped& skipped);

  mutable std::mutex mutex_;
  std::atomic<int64_t> total_;
  std::vector<Loss> first_;
};

}  // namespace feedline
