#include "pipeline/early_map.h"

#include <algorithm>

#include "base/limits.h"
#include "tensor/gather.h"

namespace feedline {
namespace {

constexpr size_t kWorthShrinking = size_t{16} << 20;
constexpr size_t kShrinkingThatPays = 3;
constexpr size_t kElementsTried = 3;

}  // namespace

void EarlyMap::on_arrival(std::span<Ref> arrived) const {
  if (!is_on_) return;
  std::vector<Ref*> refs;
  append_pointers(arrived, refs);
  apply(refs);
}

bool EarlyMap::consider(std::span<Ref* const> held, Holding& holding) {
  const size_t bytes = holding.value_bytes();
  const size_t least = std::min<size_t>(kWorthShrinking, memory_limit.get() / 16);
  if (is_on_ || bytes < std::max(least, 2 * tried_at_bytes_)) return false;
  // The pages of a mapped file are not worth a slow start, or batches that are made in turn.
  const bool is_in_files = holding.heap_bytes() < bytes / 2;
  if (is_in_files && (function_.traits().heavy || part_ == Applied::kWhole)) return false;
  tried_at_bytes_ = bytes;
  if (!shrinks(held)) return false;
  is_on_ = true;
  apply(held);
  holding.trim(held);
  return true;
}

bool EarlyMap::shrinks(std::span<Ref* const> held) const {
  Run tried;
  size_t before = 0;
  // The largest of a few, since it is the large ones that fill the buffer.
  for (size_t part = 0; part < kElementsTried; ++part) {
    const auto some = held.subspan(part * held.size() / kElementsTried);
    const auto few = some.first(std::min<size_t>(some.size(), 16));
    const auto size_of = [&](const Ref* ref) { return is_due(*ref) ? element_bytes(*ref) : 0; };
    const Ref* largest = std::ranges::max(few, {}, size_of);
    if (!is_due(*largest)) continue;
    before += element_bytes(*largest);
    tried.push_back(largest->share());
  }
  size_t after = 0;
  for (const Ref& result : function_.apply(std::move(tried))) {
    after += result.failed() ? before / kElementsTried : element_bytes(result);
  }
  return after * kShrinkingThatPays < before;
}

void EarlyMap::apply(std::span<Ref* const> refs) const {
  std::vector<Ref*> places;
  Run run;
  for (Ref* ref : refs) {
    if (!is_due(*ref)) continue;
    places.push_back(ref);
    run.push_back(ref->share());
  }
  run = function_.apply(std::move(run));
  for (size_t at = 0; at < places.size(); ++at) *places[at] = std::move(run[at]);
}

}  // namespace feedline
