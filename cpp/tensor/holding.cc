#include "tensor/holding.h"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>
#include <utility>

#include "base/limits.h"
#include "tensor/gather.h"

namespace feedline {
namespace {

constexpr size_t kMostPiecesRemembered = size_t{1} << 13;
// What may be kept alive needlessly. Copying to save less than this costs more than it is worth.
constexpr size_t kLeastSpare = size_t{256} << 10;
constexpr size_t kMostSpare = size_t{16} << 20;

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
    : users_(users), spare_(std::clamp<size_t>(memory_limit.get() / 64, kLeastSpare, kMostSpare)) {}

bool Holding::add(std::span<const Ref> arrived) {
  if (arrivals_.pieces() > kMostPiecesRemembered) arrivals_.forget_pieces();
  // Neighbours are mostly from a few blocks, which a glance at their addresses tells.
  std::array<const Block*, 16> noted{};
  for (const Ref& ref : arrived) {
    const Block* const block = &ref.block();
    const size_t slot = reinterpret_cast<uintptr_t>(block) * 0x9E3779B97F4A7C15 >> 60;
    if (std::exchange(noted[slot], block) != block) ref.add_to(arrivals_);
  }
  // In proportion to what is held, so that each new byte pays for a fixed share of a trim.
  return cost_of(arrivals_, value_bytes_) >= std::max(spare_, value_bytes_ / 4 * 3);
}

void Holding::add_and_trim(Run& held, int64_t count) {
  if (!add(std::span(held).last(count))) return;
  std::vector<Ref*> pointers;
  append_pointers(held, pointers);
  trim(pointers);
}

void Holding::clear() {
  arrivals_.heap_bytes = arrivals_.mapped_bytes = 0;
  heap_bytes_left_ = value_bytes_ = 0;
}

bool Holding::is_wasteful(const Footprint& footprint, size_t value_bytes) const {
  return cost_of(footprint, value_bytes) > 2 * value_bytes + spare_;
}

void Holding::trim(std::span<Ref* const> held) {
  clear();
  const Footprint found = footprint_of(held);
  heap_bytes_found_ = heap_bytes_left_ = found.heap_bytes;
  value_bytes_ = modest_estimate(held);
  if (!is_wasteful(found, value_bytes_)) return;
  const std::vector<Ref*> sparse = in_sparse_blocks(held);
  if (sparse.empty() || !is_wasteful(found, value_bytes_)) return;
  detach(sparse);
  heap_bytes_left_ = footprint_of(held).heap_bytes;
}

std::vector<Ref*> Holding::in_sparse_blocks(std::span<Ref* const> held) {
  struct Use {
    Ref* first = nullptr;
    size_t references = 0;
    size_t bytes = 0;
    std::optional<size_t> next_place;  // In the result, if the block is sparse.
  };
  std::unordered_map<const Block*, Use> uses;
  std::vector<Use*> use_of;
  use_of.reserve(held.size());
  value_bytes_ = 0;
  for (Ref* ref : held) {
    Use& use = uses[&ref->block()];
    if (use.references++ == 0) use.first = ref;
    const size_t bytes = element_bytes(*ref);
    use.bytes += bytes;
    value_bytes_ += bytes;
    use_of.push_back(&use);
  }
  size_t count = 0;
  for (auto& [block, use] : uses) {
    // What a copy needs besides its values, another copy would need too.
    const size_t cost = block->detached_bytes > 0
                            ? block->detached_bytes
                            : cost_of(footprint_of({&use.first, 1}), value_bytes_);
    const size_t users = users_ == Users::kAll ? use.first->references() : use.references;
    if (cost <= 3 * (use.bytes / use.references) * users) continue;
    use.next_place = std::exchange(count, count + use.references);
  }
  std::vector<Ref*> sparse(count);
  for (size_t at = 0; at < held.size(); ++at) {
    if (std::optional<size_t>& place = use_of[at]->next_place) sparse[(*place)++] = held[at];
  }
  return sparse;
}

}  // namespace feedline
