// Where a cache in memory keeps its elements. Any thread may use these.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "pipeline/plan.h"

namespace feedline {

// Shared by all iterations of a dataset, and of those derived from it.
class CacheStore final : public Object {
 public:
  // The first offer stays.
  void offer(std::shared_ptr<const Run> elements) const;
  // Null until there has been one.
  std::shared_ptr<const Run> elements() const;

 private:
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Run> elements_;
};

const CacheStore& store_in(const Column& value);

// The caches that one iteration has filled. Other iterations get the elements only once this one
// has delivered the end of that epoch, so what a cache holds never depends on reading ahead.
class FilledCaches {
 public:
  // `filled` is the counter that counts an epoch when the end is delivered.
  void add(Column store, size_t filled, std::shared_ptr<const Run> elements);
  // This iteration's own, or else the store's.
  std::shared_ptr<const Run> elements_of(const Column& store) const;
  // Only the consumer calls it.
  void share_delivered(const Epochs& delivered);

 private:
  struct Filled {
    Column store;
    size_t counter;
    std::shared_ptr<const Run> elements;
  };

  mutable std::mutex mutex_;
  std::vector<Filled> filled_;
  std::atomic<bool> has_news_{false};
};

}  // namespace feedline
