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
  void offer(std::shared_ptr<const Run> elements) const {
    const std::lock_guard lock(mutex_);
    if (!elements_) elements_ = std::move(elements);
  }

  // Null until there has been one.
  std::shared_ptr<const Run> elements() const {
    const std::lock_guard lock(mutex_);
    return elements_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Run> elements_;
};

inline const CacheStore& store_in(const Column& value) {
  return dynamic_cast<const CacheStore&>(*value.data<Handle>()->object);
}

// The caches that one iteration has filled. Other iterations get the elements only once this one
// has delivered the end of that epoch, so what a cache holds never depends on reading ahead.
class FilledCaches {
 public:
  // `filled` is the counter that counts an epoch when the end is delivered.
  void add(Column store, size_t filled, std::shared_ptr<const Run> elements) {
    const std::lock_guard lock(mutex_);
    filled_.push_back({std::move(store), filled, std::move(elements)});
    has_news_ = true;
  }

  // This iteration's own, or else the store's.
  std::shared_ptr<const Run> elements_of(const Column& store) const {
    const std::lock_guard lock(mutex_);
    for (const Filled& each : filled_) {
      if (&store_in(each.store) == &store_in(store)) return each.elements;
    }
    return store_in(store).elements();
  }

  // Only the consumer calls it.
  void share_delivered(const Epochs& delivered) {
    if (!has_news_) return;
    const std::lock_guard lock(mutex_);
    has_news_ = false;
    for (const Filled& each : filled_) {
      if (each.counter < delivered.begun.size() && delivered.begun[each.counter] > 0) {
        store_in(each.store).offer(each.elements);
      } else {
        has_news_ = true;
      }
    }
  }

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
