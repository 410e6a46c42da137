// Fails the rows in which a condition is false.
#include <algorithm>

#include "ops/op.h"

namespace feedline {
namespace {

// Takes booleans, which must all be true, and then any data. "describe" makes the message of the
// same inputs, and is only called for a row that fails.
Kernel make_assert(const Attr& attrs) {
  return [describe = attrs["describe"].object<Callback>()](const Call& call) -> Columns {
    if (call[0].dtype() != DType::kBool) invalid("An assertion needs booleans.");
    for (int64_t row = 0; row < call.rows; ++row) {
      const auto verdicts = call[0].items<uint8_t>(row);
      if (std::find(verdicts.begin(), verdicts.end(), 0) == verdicts.end()) continue;
      Columns values;
      for (const Column& input : call.inputs) values.push_back(input.slice(row, 1));
      const Column message = describe->call(values, 0).at(0);
      invalid(*message.data<std::string_view>());
    }
    return {};
  };
}

const Registration kAssert("assert", make_assert, {Layout::kAny});

}  // namespace
}  // namespace feedline
