// Element-wise functions that a library of the host language computes, for a whole block at once.
#include "ops/op.h"

namespace feedline {
namespace {

// The inputs have one shape. The function takes vectors of all their items, and gives one.
Kernel make_host_function(const Attr& attrs) {
  return [function = attrs["function"].object<Callback>()](const Call& call) -> Columns {
    const Shape all_items{call.rows * call[0].size()};
    Columns vectors;
    for (const Column& input : call.inputs) {
      if (input.shape() != call[0].shape()) invalid("The operands must have one shape.");
      vectors.push_back(input.reshaped(1, all_items));
    }
    const Column result = function->call(vectors, 0).at(0);
    if (result.shape() != all_items) invalid("The function gave the shape ", result.shape(), ".");
    return {result.reshaped(call.rows, call[0].shape())};
  };
}

const Registration kHostFunction("host_function", make_host_function);

}  // namespace
}  // namespace feedline
