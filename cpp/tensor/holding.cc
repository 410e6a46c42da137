#include "tensor/holding.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/limits.h"
#include "tensor/gather.h"

namespace feedline {
namespace {

// Mapped pages cost little, since the system takes them back when it needs to. Elements that are
// too large to copy are left in their files altogether.
size_t cost_of(const Footprint& footprint, size_t value_bytes) {
  const bool may_copy = value_bytes <= memory_limit.get() / 4;
  return footprint.heap_bytes + (may_copy ? footprint.mapped_bytes / 8 : 0);
}

Footprint footprint_of(std::span<Ref* const> refs) {
  Footprint footprint;
  for (const Ref* ref : refs) ref->add_to(footprint);
  return footprint;
}

// From a median, so that one huge element cannot excuse the waste of the others.
size_t modest_estimate(std::span<Ref* const> refs) {
  std::array<size_t, 15> sizes{};
  if (refs.empty()) return 0;
  for (size_t at = 0; at < sizes.size(); ++at) {
    sizes[at] = element_bytes(*refs[at * refs.size() / sizes.size()]);
  }
  auto* const middle = sizes.data() + sizes.size() / 2;
  std::nth_element(sizes.data(), middle, sizes.data() + sizes.size());
  return *middle * refs.size();
}

}  // namespace

Holding::Holding(Users users)
    : users_(users),
      spare_(std::clamp<size_t>(memory_limit.get() / 64, size_t{256} << 10, size_t{4} << 20)),
      due_at_(spare_) {}

bool Holding::add(std::span<const Ref> arrived) {
  for (const Ref& ref : arrived) ref.add_to(footprint_);
  return cost_of(footprint_, value_bytes_) >= due_at_;
}

void Holding::add_and_trim(Run& held, int64_t count) {
  if (!add(std::span(held).last(count))) return;
  std::vector<Ref*> pointers;
  append_pointers(held, pointers);
  trim(pointers);
}

void Holding::clear() {
  if (footprint_.heap_bytes == 0) return;
  footprint_ = Footprint();
  due_at_ = spare_;
  value_bytes_ = 0;
}

bool Holding::is_wasteful(const Footprint& footprint, size_t value_bytes) const {
  return cost_of(footprint, value_bytes) > 2 * value_bytes + spare_;
}

void Holding::trim(std::span<Ref* const> held) {
  footprint_ = footprint_of(held);
  heap_bytes_found_ = footprint_.heap_bytes;
  value_bytes_ = modest_estimate(held);
  if (is_wasteful(footprint_, value_bytes_)) {
    value_bytes_ = 0;
    for (const Ref* ref : held) value_bytes_ += element_bytes(*ref);
  }
  if (is_wasteful(footprint_, value_bytes_)) {
    detach(in_sparse_blocks(held));
    footprint_ = footprint_of(held);
  }
  // In proportion to what is held, so that each new byte pays for a fixed share of a trim.
  due_at_ = cost_of(footprint_, value_bytes_) + std::max(spare_, value_bytes_ / 2);
}

std::vector<Ref*> Holding::in_sparse_blocks(std::span<Ref* const> held) const {
  struct Use {
    size_t cost = 0;
    size_t references = 0;
    size_t bytes = 0;
  };
  std::unordered_map<const Block*, Use> uses;
  std::vector<const Use*> use_of;
  use_of.reserve(held.size());
  for (Ref* const& ref : held) {
    Use& use = uses[&ref->block()];
    if (use.references++ == 0) {
      // What a copy needs besides its values, another copy would need too.
      const size_t copied = ref->block().detached_bytes;
      use.cost = copied > 0 ? copied : cost_of(footprint_of({&ref, 1}), value_bytes_);
    }
    use.bytes += element_bytes(*ref);
    use_of.push_back(&use);
  }
  std::vector<Ref*> sparse;
  for (size_t at = 0; at < held.size(); ++at) {
    const Use& use = *use_of[at];
    const size_t users = users_ == Users::kAll ? held[at]->references() : use.references;
    if (use.cost > 3 * (use.bytes / use.references) * users) sparse.push_back(held[at]);
  }
  return sparse;
}

}  // namespace feedline
