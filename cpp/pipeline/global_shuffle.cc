// A shuffle of all positions. The stage only gives numbered placeholders, which cost next to
// nothing to make or to skip. For each that is left after the ordering stages, a worker finds its
// position in the permutation, and fetches that element.
#include <bit>
#include <cstdint>
#include <span>

#include "base/random.h"
#include "pipeline/counted_source.h"
#include "pipeline/lookup.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

// A keyed permutation of 0 to size - 1 that is computed, not stored.
//
// It is a Feistel network on a number's low bits and the rest. Those span a little more than the
// size, so the rare result beyond it is sent through again.
class Permutation {
 public:
  // `size` is from 1 to 2^63 - 1.
  Permutation(uint64_t key, uint64_t size)
      : key_(key),
        size_(size),
        low_bits_((static_cast<int>(std::bit_width(size - 1)) + 1) / 2),
        highs_(((size - 1) >> low_bits_) + 1),
        // Narrow halves mix slowly.
        rounds_(low_bits_ <= 4   ? 24
                : low_bits_ <= 8 ? 8
                                 : 4) {}

  // Replaces each number, which is below the size, with its image.
  void apply(std::span<uint64_t> numbers) const {
    scramble(numbers);
    for (uint64_t& number : numbers) {
      while (number >= size_) scramble({&number, 1});
    }
  }

 private:
  // Round by round, so that the CPU overlaps the numbers' multiplications.
  void scramble(std::span<uint64_t> numbers) const {
    const uint64_t low_mask = (uint64_t{1} << low_bits_) - 1;
    for (uint64_t round = 0; round < rounds_; ++round) {
      const uint64_t high_key = derive_key(key_, 2 * round);
      const uint64_t low_key = derive_key(key_, 2 * round + 1);
      for (uint64_t& number : numbers) {
        const uint64_t low = number & low_mask;
        uint64_t high = (number >> low_bits_) + ((derive_key(high_key, low) >> 32) * highs_ >> 32);
        high -= high >= highs_ ? highs_ : 0;
        number = high << low_bits_ | ((low + derive_key(low_key, high)) & low_mask);
      }
    }
  }

  uint64_t key_;
  uint64_t size_;
  int low_bits_;
  uint64_t highs_;
  uint64_t rounds_;
};

// A placeholder's value. Its number is its key, which every ordering stage keeps.
struct ShuffleEpoch {
  uint64_t order_key;
  Key source_key;
  uint64_t length;
};

ShuffleEpoch begin_shuffle_epoch(const StageSetup& setup) {
  const std::vector<int64_t> seeds = setup.attrs["seeds"].integers();
  uint64_t order_key = derive_key(derive_key(0, seeds.at(0)), seeds.at(1));
  if (setup.attrs["keyed"].flag()) order_key = derive_key(order_key, setup.scope.key);
  const bool reshuffle = setup.attrs["reshuffle"].flag();
  return {derive_key(order_key, reshuffle ? setup.scope.begin_shuffle(setup.attrs["counter"]) : 0),
          {derive_key(setup.scope.key, setup.scope.begin_epoch(setup.attrs["source_counter"])),
           setup.scope.first_call()},
          static_cast<uint64_t>(setup.attrs["length"].integer())};
}

class GlobalShuffle final : public CountedSource {
 public:
  explicit GlobalShuffle(const StageSetup& setup) : CountedSource(setup.attrs["length"].integer()) {
    Column epoch = Column::allocate(DType::kInt64, 1, {sizeof(ShuffleEpoch) / sizeof(int64_t)});
    *epoch.mutable_data<ShuffleEpoch>() = begin_shuffle_epoch(setup);
    placeholder_ = Ref::of({epoch}, 0);
  }

 private:
  // From this many on, a block of their own is cheaper than an atomic operation for each.
  static constexpr uint64_t kWorthABlock = 32;

  void make(uint64_t first, uint64_t end, Run& out) override {
    if (end - first < kWorthABlock) {
      while (first < end) out.push_back(placeholder_.share(0, first++));
      return;
    }
    Block block = placeholder_.block();
    block.rows = static_cast<int64_t>(end - first);
    block.columns[0] = block.columns[0].repeated(block.rows);
    Ref::append_all(std::move(block), out, [first](int64_t row) { return first + row; });
  }

  Ref placeholder_;
};

const ShuffleEpoch& epoch_of(const Ref& placeholder) {
  return *placeholder.block().columns.at(0).data<ShuffleEpoch>(placeholder.row());
}

const StageRegistration kGlobalShuffle("global_shuffle", make_stage<GlobalShuffle>);

}  // namespace

Run fetch_shuffled(Run& placeholders, const Lookup& lookup) {
  const size_t count = placeholders.size();
  Wanted wanted{std::vector<int64_t>(count), std::vector<Key>(count)};
  auto* numbers = reinterpret_cast<uint64_t*>(wanted.positions.data());
  for (size_t first = 0, end = 0; first < count; first = end) {
    const ShuffleEpoch& epoch = epoch_of(placeholders[first]);
    for (; end < count && epoch_of(placeholders[end]).order_key == epoch.order_key; ++end) {
      numbers[end] = placeholders[end].key().element;
      wanted.epoch_keys[end] = epoch_of(placeholders[end]).source_key;
    }
    Permutation(epoch.order_key, epoch.length).apply({numbers + first, end - first});
  }
  Run run = lookup.fetch(std::move(wanted));
  for (size_t at = 0; at < count; ++at) {
    if (run[at].failed() && is_transient(*run[at].block().error))
      throw Error(*run[at].block().error);
    if (const uint64_t call = placeholders[at].key().call) run[at].set_call(call);
  }
  Ref::release_all(placeholders);
  placeholders.clear();
  return run;
}

}  // namespace feedline
