// A traced function: operations in order, over numbered slots. Immutable; any thread may run it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ops/op.h"
#include "ops/timing.h"

namespace feedline {

class Program final : public Object {
 public:
  // `description` has "slots" (how many), "inputs" and "outputs" (slot numbers), "constants"
  // ([slot, tensor] pairs) and "nodes" ([name, attributes, input slots, output slots]).
  explicit Program(const Attr& description);

  const Traits& traits() const { return traits_; }

  // Every input has a row for each key, and there is at least one. Throws if any row fails.
  Columns run(Columns inputs, std::span<const Key> keys) const;

 private:
  struct Node {
    Op op;
    Site site;
    std::vector<int64_t> inputs;
    std::vector<int64_t> outputs;
    std::vector<int64_t> dead;  // Slots to free afterwards, while their memory is still in cache.
  };

  void find_dead_slots();

  size_t slots_;
  std::vector<int64_t> inputs_;
  std::vector<int64_t> outputs_;
  std::vector<std::pair<int64_t, Column>> constants_;
  std::vector<Node> nodes_;
  Traits traits_;
};

}  // namespace feedline
