// Set operations on pairs of lists.
#include <algorithm>
#include <array>
#include <bit>
#include <iterator>

#include "ops/op.h"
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

template <typename T>
Columns combine_sets_of(const Call& call, const std::string& operation) {
  ListRows<T> result;
  std::vector<T> a;
  std::vector<T> b;
  const auto to = std::back_inserter(result.items);
  for (int64_t row = 0; row < call.rows; ++row) {
    const Lists first(call.inputs.first(2), row);
    const Lists second(call.inputs.last(2), row);
    if (first.count() != second.count()) {
      invalid("Cannot combine ", first.count(), " sets with ", second.count(), ".");
    }
    for (int64_t list = 0; list < first.count(); ++list) {
      assign_set(first.at<T>(list), a);
      assign_set(second.at<T>(list), b);
      if (operation == "union") {
        std::set_union(a.begin(), a.end(), b.begin(), b.end(), to);
      } else if (operation == "intersection") {
        std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), to);
      } else {
        std::set_difference(a.begin(), a.end(), b.begin(), b.end(), to);
      }
      result.end_list();
    }
    result.end_row();
  }
  return result.finish(call[0].dtype());
}

// Takes values and row splits twice, of strings or of int64, and gives those of sorted sets.
Columns combine_sets(const Call& call, const Attr& attrs) {
  const std::string operation = attrs["operation"].text();
  return call[0].dtype() == DType::kString ? combine_sets_of<std::string_view>(call, operation)
                                           : combine_sets_of<int64_t>(call, operation);
}

const Registration kSets("combine_sets", with_attrs(combine_sets), {Layout::kAny});

}  // namespace
}  // namespace feedline
