// Levenshtein distances between sequences of numbers.
#include <algorithm>
#include <numeric>

#include "ops/axes.h"

namespace feedline {
namespace {

// Zeros are gaps, and belong to neither sequence.
int32_t edits_between(std::span<const int32_t> from, std::span<const int32_t> to_with_gaps) {
  std::vector<int32_t> to(to_with_gaps.begin(), to_with_gaps.end());
  std::erase(to, 0);
  // From what has been read so far, to each start of `to`.
  std::vector<int32_t> edits(to.size() + 1);
  std::iota(edits.begin(), edits.end(), 0);
  for (const int32_t item : from) {
    if (item == 0) continue;
    int32_t without_both = edits[0]++;
    for (size_t at = 1; at < edits.size(); ++at) {
      const int32_t replacing = without_both + static_cast<int32_t>(item != to[at - 1]);
      without_both = edits[at];
      edits[at] = std::min({replacing, edits[at] + 1, edits[at - 1] + 1});
    }
  }
  return edits.back();
}

// The sequences lie along the last axis of two tensors of one shape.
Columns edit_distances(const Call& call) {
  const Shape& shape = call[0].shape();
  for (const Column& input : call.inputs) require_dtype(input, DType::kInt32);
  if (shape.rank() < 2 || call[1].shape() != shape)
    invalid("edit_distance needs two axes or more.");
  const size_t length = shape[shape.rank() - 1];
  Column result = Column::allocate(DType::kFloat32, call.rows,
                                   spliced(shape, shape.rank() - 1, shape.rank(), {}));
  for (int64_t at = 0; at < call.rows * result.size(); ++at) {
    result.mutable_data<float>()[at] =
        static_cast<float>(edits_between({call[0].data<int32_t>() + at * length, length},
                                         {call[1].data<int32_t>() + at * length, length}));
  }
  return {result};
}

const Registration kEditDistance("edit_distance", stateless(edit_distances));

}  // namespace
}  // namespace feedline
