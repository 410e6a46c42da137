// Operations that hand rows to other code: a program's branches, and Python.
#include "ops/control/subsets.h"
#include "ops/program.h"

namespace feedline {
namespace {

// The first input picks one of "branches" for each row: by its index, or false for 0 and true for
// 1. An index out of range picks the last. Each branch takes all the other inputs.
Kernel make_branch(const Attr& attrs) {
  std::vector<std::shared_ptr<const Program>> branches;
  for (const Attr& branch : attrs["branches"].list()) branches.push_back(branch.object<Program>());
  return [branches](const Call& call) {
    std::vector<std::vector<int64_t>> rows_of(branches.size());
    std::vector<std::pair<size_t, int64_t>> places;  // Each row's branch, and its row in there.
    for (int64_t row = 0; row < call.rows; ++row) {
      if (call[0].size(row) != 1) {
        invalid("A condition must be one value, but this one has the shape ", call[0].shape(row),
                ".");
      }
      const int64_t index =
          call[0].dtype() == DType::kBool ? *call[0].data<uint8_t>(row) : call[0].integer(row);
      const size_t branch = std::min(static_cast<size_t>(index), branches.size() - 1);
      places.emplace_back(branch, rows_of[branch].size());
      rows_of[branch].push_back(row);
    }

    std::vector<Columns> results(branches.size());
    for (size_t branch = 0; branch < branches.size(); ++branch) {
      if (rows_of[branch].empty()) continue;
      Columns inputs = select_all(call.inputs.subspan(1), rows_of[branch]);
      std::vector<Key> keys;
      for (const int64_t row : rows_of[branch]) keys.push_back(call.keys[row]);
      results[branch] = branches[branch]->run(std::move(inputs), keys);
      if (std::ssize(keys) == call.rows) return std::move(results[branch]);
    }
    return in_order(results, places);
  };
}

Kernel make_python(const Attr& attrs) {
  return [function = attrs["function"].object<Callback>()](const Call& call) {
    if (call.rows != 1) fail(Code::kInternal, "A Python function was given several elements.");
    return function->call({call.inputs.begin(), call.inputs.end()}, call.keys[0].element);
  };
}

const Registration kBranch("branch", make_branch, {Layout::kAny});
const Registration kPython("python", make_python, {Layout::kPacked},
                           {.keyed = true, .impure = true});

}  // namespace
}  // namespace feedline
