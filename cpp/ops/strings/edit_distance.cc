// Levenshtein distances between sequences.
#include <algorithm>
#include <numeric>

#include "ops/axes.h"
#include "ops/strings/lists.h"

namespace feedline {
namespace {

// `edits` is only room to work in.
template <typename T>
int32_t edits_between(std::span<const T> from, std::span<const T> to, std::vector<int32_t>& edits) {
  // From what has been read so far, to each start of `to`.
  edits.resize(to.size() + 1);
  std::iota(edits.begin(), edits.end(), 0);
  for (const T item : from) {
    int32_t without_both = edits[0]++;
    int32_t last = edits[0];
    for (size_t at = 1; at <= to.size(); ++at) {
      const int32_t replacing = without_both + static_cast<int32_t>(item != to[at - 1]);
      without_both = edits[at];
      edits[at] = last = std::min(std::min(replacing, without_both + 1), last + 1);
    }
  }
  return edits.back();
}

template <typename T>
Column edit_distances_of(const Call& call, bool normalize) {
  const auto sizes_of = [&](int64_t row) { return Shape(call[4].integers(row)); };
  Column result = allocate_rows(DType::kFloat32, call.rows, false, [&](int64_t row) {
    const Shape sizes = sizes_of(row);
    if (sizes.rank() < 2) invalid("edit_distance needs two axes or more.");
    return Shape(std::span(sizes.begin(), sizes.rank() - 1));
  });
  auto* to = result.mutable_data<float>();
  std::vector<int32_t> room;
  for (int64_t row = 0; row < call.rows; ++row) {
    const Lists guesses(call[0], call[1], row, sizes_of(row));
    const Lists truths(call[2], call[3], row, sizes_of(row));
    for (int64_t list = 0; list < truths.count(); ++list) {
      const std::span<const T> truth = truths.at<T>(list);
      const auto edits = static_cast<float>(edits_between(guesses.at<T>(list), truth, room));
      *to++ = normalize && edits > 0 ? edits / static_cast<float>(truth.size()) : edits;
    }
  }
  return result;
}

// Takes the indices and the values of two sparse tensors, of strings or of int64, and then a dense
// shape that holds both.
Columns edit_distances(const Call& call, const Attr& attrs) {
  const bool strings = call[1].dtype() == DType::kString;
  for (const int at : {1, 3}) require_dtype(call[at], strings ? DType::kString : DType::kInt64);
  const auto measure = strings ? edit_distances_of<std::string_view> : edit_distances_of<int64_t>;
  return {measure(call, attrs["normalize"].flag())};
}

const Registration kEditDistance("edit_distance", with_attrs(edit_distances), {Layout::kAny});

}  // namespace
}  // namespace feedline
