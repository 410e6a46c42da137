#include "pipeline/cache_store.h"

namespace feedline {

void CacheStore::offer(std::shared_ptr<const Run> elements) const {
  const std::lock_guard lock(mutex_);
  if (!elements_) elements_ = std::move(elements);
}

std::shared_ptr<const Run> CacheStore::elements() const {
  const std::lock_guard lock(mutex_);
  return elements_;
}

const CacheStore& store_in(const Column& value) {
  return dynamic_cast<const CacheStore&>(*value.data<Handle>()->object);
}

void FilledCaches::add(Column store, size_t filled, std::shared_ptr<const Run> elements) {
  const std::lock_guard lock(mutex_);
  filled_.push_back({std::move(store), filled, std::move(elements)});
  has_news_ = true;
}

std::shared_ptr<const Run> FilledCaches::elements_of(const Column& store) const {
  const std::lock_guard lock(mutex_);
  for (const Filled& each : filled_) {
    if (&store_in(each.store) == &store_in(store)) return each.elements;
  }
  return store_in(store).elements();
}

void FilledCaches::share_delivered(const Epochs& delivered) {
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

}  // namespace feedline
