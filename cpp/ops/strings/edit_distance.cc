// Levenshtein distances between sequences of numbers.
#include <algorithm>
#include <numeric>

#include "ops/axes.h"

namespace feedline {
namespace {

// Keeps its memory from one pair of sequences to the next.
class EditCounter {
 public:
  // Zeros are gaps, and belong to neither sequence.
  int32_t between(std::span<const int32_t> from, std::span<const int32_t> to) {
    to_.assign(to.begin(), to.end());
    std::erase(to_, 0);
    // From what has been read so far, to each start of `to_`.
    edits_.resize(to_.size() + 1);
    std::iota(edits_.begin(), edits_.end(), 0);
    for (const int32_t item : from) {
      if (item == 0) continue;
      int32_t without_both = edits_[0]++;
      int32_t last = edits_[0];
      for (size_t at = 1; at < edits_.size(); ++at) {
        const int32_t replacing = without_both + static_cast<int32_t>(item != to_[at - 1]);
        without_both = edits_[at];
        edits_[at] = last = std::min(std::min(replacing, without_both + 1), last + 1);
      }
    }
    return edits_.back();
  }

 private:
  std::vector<int32_t> to_;
  std::vector<int32_t> edits_;
};

// The sequences lie along the last axis of two tensors of one shape.
Columns edit_distances(const Call& call) {
  const Shape& shape = call[0].shape();
  for (const Column& input : call.inputs) require_dtype(input, DType::kInt32);
  if (shape.rank() < 2 || call[1].shape() != shape)
    invalid("edit_distance needs two axes or more.");
  const size_t length = shape[shape.rank() - 1];
  Column result = Column::allocate(DType::kFloat32, call.rows,
                                   spliced(shape, shape.rank() - 1, shape.rank(), {}));
  EditCounter edits;
  for (int64_t at = 0; at < call.rows * result.size(); ++at) {
    result.mutable_data<float>()[at] =
        static_cast<float>(edits.between({call[0].data<int32_t>() + at * length, length},
                                         {call[1].data<int32_t>() + at * length, length}));
  }
  return {result};
}

const Registration kEditDistance("edit_distance", stateless(edit_distances));

}  // namespace
}  // namespace feedline
