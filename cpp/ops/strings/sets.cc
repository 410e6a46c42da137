// Set operations on pairs of lists.
#include <algorithm>
#include <array>
#include <bit>
#include <iterator>

#include "ops/axes.h"
#include "ops/strings/lists.h"

namespace feedline {
namespace {

template <typename T>
void assign_set(std::span<const T> list, std::vector<T>& set) {
  if (std::is_integral_v<T> && list.size() <= 32) {
    // Counting the smaller items takes no branch. Equal items land on one place, and leave gaps.
    std::array<T, 32> sorted;
    uint32_t filled = 0;
    for (const T item : list) {
      size_t place = 0;
      for (const T other : list) place += other < item;
      sorted[place] = item;
      filled |= 1U << place;
    }
    for (set.clear(); filled != 0; filled &= filled - 1)
      set.push_back(sorted[std::countr_zero(filled)]);
    return;
  }
  set.assign(list.begin(), list.end());
  std::sort(set.begin(), set.end());
  set.erase(std::unique(set.begin(), set.end()), set.end());
}

// `parts` are a dense tensor, or the indices, the values and the dense shape of a sparse one.
Lists sets_in(std::span<const Column> parts, int64_t row) {
  Lists sets = parts.size() == 1 ? Lists(parts, row)
                                 : Lists(parts[0], parts[1], row, Shape(parts[2].integers(row)));
  if (sets.shape().rank() == 0) invalid("Sets need two axes or more.");
  return sets;
}

// The indices and the dense shapes of sparse tensors that have lists of these lengths.
std::pair<Column, Column> lay_out_sparsely(const Column& lengths, const Column& values) {
  const auto rank_of = [&](int64_t row) { return lengths.shape(row).rank() + 1; };
  Column indices = allocate_rows(DType::kInt64, values.rows(), false, [&](int64_t row) {
    return Shape{values.size(row), rank_of(row)};
  });
  Column sizes = allocate_rows(DType::kInt64, values.rows(), false,
                               [&](int64_t row) { return Shape{rank_of(row)}; });
  auto* to = indices.mutable_data<int64_t>();
  for (int64_t row = 0; row < values.rows(); ++row) {
    const Shape& shape = lengths.shape(row);
    std::array<int64_t, Shape::kMaxRank> index{};
    int32_t longest = 0;
    for (const int32_t length : lengths.items<int32_t>(row)) {
      longest = std::max(longest, length);
      for (int32_t at = 0; at < length; ++at) {
        to = std::copy_n(index.begin(), shape.rank(), to);
        *to++ = at;
      }
      for (int axis = shape.rank(); axis-- > 0 && ++index[axis] == shape[axis];) index[axis] = 0;
    }
    *std::copy(shape.begin(), shape.end(), sizes.mutable_data<int64_t>(row)) = longest;
  }
  return {indices, sizes};
}

template <typename T>
Columns combine_sets_of(const Call& call, size_t first_parts, std::string_view operation) {
  ListRows<T> result;
  std::vector<Shape> shapes;
  std::vector<int32_t> counts;
  std::vector<T> a;
  std::vector<T> b;
  const auto to = std::back_inserter(result.items);
  for (int64_t row = 0; row < call.rows; ++row) {
    const Lists first = sets_in(call.inputs.first(first_parts), row);
    const Lists second = sets_in(call.inputs.subspan(first_parts), row);
    if (first.shape() != second.shape()) {
      invalid("Only the last size of the two tensors may differ, but the others are ",
              first.shape(), " and ", second.shape(), ".");
    }
    shapes.push_back(first.shape());
    for (int64_t list = 0; list < first.count(); ++list) {
      const int64_t before = result.items.size();
      assign_set(first.at<T>(list), a);
      assign_set(second.at<T>(list), b);
      if (operation == "union") {
        std::set_union(a.begin(), a.end(), b.begin(), b.end(), to);
      } else if (operation == "intersection") {
        std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), to);
      } else {
        std::set_difference(a.begin(), a.end(), b.begin(), b.end(), to);
      }
      counts.push_back(static_cast<int32_t>(result.items.size() - before));
    }
    result.end_row();
  }
  Column lengths = Column::allocate(DType::kInt32, shapes);
  std::copy(counts.begin(), counts.end(), lengths.mutable_data<int32_t>());
  const Column values = result.finish(std::is_integral_v<T> ? DType::kInt64 : DType::kString)[0];
  const auto [indices, sizes] = lay_out_sparsely(lengths, values);
  return {indices, values, sizes, lengths};
}

// Takes two tensors of strings or of int64, of which the first has "first_parts" inputs. Gives the
// parts of a sparse tensor of sorted sets, and then their sizes.
Columns combine_sets(const Call& call, const Attr& attrs) {
  const size_t first_parts = attrs["first_parts"].integer();
  const bool strings = call[first_parts / 2].dtype() == DType::kString;
  const auto combine = strings ? combine_sets_of<std::string_view> : combine_sets_of<int64_t>;
  return combine(call, first_parts, attrs["operation"].text());
}

const Registration kSets("combine_sets", with_attrs(combine_sets), {Layout::kAny});

}  // namespace
}  // namespace feedline
