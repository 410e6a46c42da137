// A shuffle of all positions. The stage only hands out numbered tickets, which cost next to nothing
// to make or to pass over. A worker redeems those that are left after the ordering stages: it finds
// each one's position in the permutation, and fetches that element.
#include <algorithm>

#include "pipeline/lookup.h"
#include "pipeline/permutation.h"
#include "pipeline/plan.h"
#include "pipeline/stall.h"

namespace feedline {
namespace {

// A ticket's value. Its number is its key, which every ordering stage keeps.
struct ShufflePass {
  uint64_t order_key;
  Key source_key;
  uint64_t length;
};

ShufflePass begin_shuffle_pass(const StageSetup& setup) {
  const std::vector<int64_t> seeds = setup.attrs["seeds"].integers();
  uint64_t order_key = derive_key(derive_key(0, seeds.at(0)), seeds.at(1));
  if (setup.attrs["keyed"].flag()) order_key = derive_key(order_key, setup.scope.key);
  const bool reshuffle = setup.attrs["reshuffle"].flag();
  return {derive_key(order_key, reshuffle ? setup.scope.begin_shuffle(setup.attrs["counter"]) : 0),
          {derive_key(setup.scope.key, setup.scope.begin_pass(setup.attrs["source_counter"])),
           setup.scope.first_call()},
          static_cast<uint64_t>(setup.attrs["length"].integer())};
}

class GlobalShuffle final : public Stage {
 public:
  explicit GlobalShuffle(const StageSetup& setup) : length_(setup.attrs["length"].integer()) {
    Block block;
    block.rows = 1;
    Column& pass = block.columns.emplace_back(
        Column::allocate(DType::kInt64, 1, {sizeof(ShufflePass) / sizeof(int64_t)}));
    *pass.mutable_data<ShufflePass>() = begin_shuffle_pass(setup);
    ticket_ = Ref::to(std::move(block), 0);
  }

  int64_t skip(int64_t count) override {
    const int64_t first = std::exchange(next_, next_ + std::min(count, length_ - next_));
    return next_ - first;
  }

 private:
  // From this many on, a block of their own is cheaper than an atomic operation for each.
  static constexpr int64_t kWorthABlock = 32;

  void fill(Run& out, int64_t want) override {
    const int64_t count = std::min({want, kLongestRun, length_ - next_});
    if (count < kWorthABlock) {
      for (int64_t made = 0; made < count; ++made) out.push_back(ticket_.share(0, next_++));
      return;
    }
    Block block = ticket_.block();
    block.rows = count;
    block.columns[0] = block.columns[0].repeated(count);
    Ref::append_all(std::move(block), out, [this](int64_t) { return next_++; });
  }

  int64_t length_;
  int64_t next_ = 0;
  Ref ticket_;
};

const ShufflePass& pass_of(const Ref& ticket) {
  return *ticket.block().columns.at(0).data<ShufflePass>(ticket.row());
}

const StageRegistration kGlobalShuffle("global_shuffle", make_stage<GlobalShuffle>);

}  // namespace

Run redeem_tickets(Run& tickets, const Lookup& lookup) {
  const size_t count = tickets.size();
  Wanted wanted{std::vector<int64_t>(count), std::vector<Key>(count)};
  auto* numbers = reinterpret_cast<uint64_t*>(wanted.positions.data());
  for (size_t first = 0, end = 0; first < count; first = end) {
    const ShufflePass& pass = pass_of(tickets[first]);
    for (; end < count && pass_of(tickets[end]).order_key == pass.order_key; ++end) {
      numbers[end] = tickets[end].key().element;
      wanted.pass_keys[end] = pass_of(tickets[end]).source_key;
    }
    Permutation(pass.order_key, pass.length).apply({numbers + first, end - first});
  }
  Run run = lookup.fetch(std::move(wanted));
  for (size_t at = 0; at < count; ++at) {
    if (run[at].failed() && is_outage(*run[at].block().error)) throw Error(*run[at].block().error);
    if (const uint64_t call = tickets[at].key().call) run[at].set_call(call);
  }
  Ref::release_all(tickets);
  tickets.clear();
  return run;
}

}  // namespace feedline
