// A shuffle of all positions. The stage only gives numbered placeholders, which cost next to
// nothing to make or to skip. For each that is left after the ordering stages, a worker finds its
// position in the permutation, and fetches that element.

#include "pipeline/counted_source.h"
#include "pipeline/lookup.h"
#include "pipeline/permutation.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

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
