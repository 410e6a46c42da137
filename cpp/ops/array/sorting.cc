// Sorting items, and searching sorted ones.
#include <algorithm>
#include <array>

#include "ops/array/keys.h"
#include "ops/array/pieces.h"
#include "ops/array/sorter.h"
#include "ops/axes.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

// Sorts each line of a row along one axis.
template <typename SortKey>
class LineSorter {
 public:
  LineSorter(DType dtype, bool descending)
      : item_(item_size(dtype)),
        read_(key_reader<SortKey>(dtype)),
        flip_(descending ? ~SortKey{0} : 0) {}

  void sort(const Column& input, int64_t row, int axis, Column& values, Column& indices) {
    const Shape& shape = input.shape(row);
    const int64_t length = shape[axis];
    const int64_t kept = values.shape(row)[axis];
    const int64_t inner = span_of(shape, axis + 1, shape.rank());
    const auto item = static_cast<ptrdiff_t>(item_);
    const std::span<SortKey> keys = keys_.take(length);
    // A line whose items lie apart is sorted in a copy.
    char* const copy = inner == 1 ? nullptr : line_.take((length + kept) * item).data();
    for (int64_t outer = 0, count = span_of(shape, 0, axis); outer < count; ++outer) {
      for (int64_t at = 0; at < inner; ++at) {
        const char* from = input.data(row) + (outer * length * inner + at) * item;
        const int64_t first = outer * kept * inner + at;
        char* const to = values.mutable_data(row) + first * item;
        if (copy != nullptr) {
          copy_pieces(from, inner * item, copy, item, length, item);
          from = copy;
        }
        read_(from, length, flip_, keys.data());
        const std::span<const SortKey> places = sorter_.lowest(keys, kept);
        take_pieces(from, places, item, copy == nullptr ? to : copy + length * item);
        if (copy != nullptr) copy_pieces(copy + length * item, item, to, inner * item, kept, item);
        store_integers(places, length - 1, indices, row, first, inner);
      }
    }
  }

 private:
  size_t item_;
  KeyReader<SortKey> read_;
  SortKey flip_;
  Sorter<SortKey> sorter_;
  Scratch<SortKey> keys_;
  Scratch<char> line_;
};

// Gives the sorted items and where each came from. Equal items keep their order. A second input
// says how many to keep.
Columns sort(const Call& call, const Attr& attrs) {
  const Column& input = call[0];
  const auto axis_of = [&input, wanted = attrs["axis"].integer()](int64_t row) {
    return axis_below(wanted, input.shape(row).rank());
  };
  const bool alike = !input.has_cells() && all_constant(call.inputs.subspan(1));
  Column values = allocate_rows(input.dtype(), call.rows, alike, [&](int64_t row) {
    Shape shape = input.shape(row);
    int64_t& length = shape[axis_of(row)];
    const int64_t kept = call.inputs.size() > 1 ? call[1].integer(row) : length;
    if (kept < 0 || kept > length) invalid("Cannot take the top ", kept, " of ", length, ".");
    length = kept;
    return shape;
  });
  Column indices = allocate_like(attrs["dtype"].dtype(), values);
  visit_key_type(input, [&]<typename SortKey>(Type<SortKey>) {
    LineSorter<SortKey> sorter(input.dtype(), attrs["descending"].flag());
    for (int64_t row = 0; row < call.rows; ++row) {
      if (values.size(row) > 0) sorter.sort(input, row, axis_of(row), values, indices);
    }
  });
  return {values, indices};
}

// Replaces each of `sought` by the number of keys in `sorted` that come before it. Several searches
// go in step, so that their loads overlap.
template <bool kAfterEquals, typename SortKey>
void search_keys(std::span<const SortKey> sorted, std::span<SortKey> sought) {
  if (sorted.empty()) return std::fill(sought.begin(), sought.end(), 0);
  constexpr size_t kTogether = 32;
  for (size_t first = 0; first < sought.size(); first += kTogether) {
    const std::span<SortKey> own =
        sought.subspan(first, std::min(kTogether, sought.size() - first));
    const auto precedes = [&](size_t place, size_t at) -> size_t {
      return kAfterEquals ? sorted[place] <= own[at] : sorted[place] < own[at];
    };
    std::array<size_t, kTogether> starts{};
    for (size_t length = sorted.size(); length > 1; length -= length / 2) {
      const size_t half = length / 2;
      for (size_t at = 0; at < own.size(); ++at) {
        starts[at] += half & -precedes(starts[at] + half - 1, at);
      }
    }
    for (size_t at = 0; at < own.size(); ++at) {
      own[at] = static_cast<SortKey>(starts[at] + precedes(starts[at], at));
    }
  }
}

// Takes the sorted sequences and the values to find in each.
Columns search_sorted(const Call& call, const Attr& attrs) {
  require_dtype(call[1], call[0].dtype());
  Column result = allocate_like(attrs["dtype"].dtype(), call[1]);
  visit_key_type(call[0], [&]<typename SortKey>(Type<SortKey>) {
    const KeyReader<SortKey> read = key_reader<SortKey>(call[0].dtype());
    const auto search =
        attrs["right"].flag() ? search_keys<true, SortKey> : search_keys<false, SortKey>;
    Scratch<SortKey> sorted_room;
    Scratch<SortKey> sought_room;
    for (int64_t row = 0; row < call.rows; ++row) {
      const Shape& shape = call[0].shape(row);
      const Shape& wanted = call[1].shape(row);
      const int64_t lines = span_of(shape, 0, shape.rank() - 1);
      if (shape.rank() == 0 || wanted.rank() == 0 ||
          lines != span_of(wanted, 0, wanted.rank() - 1)) {
        invalid("Cannot search sequences of shape ", shape, " for values of shape ", wanted, ".");
      }
      const std::span<SortKey> sorted = sorted_room.take(call[0].size(row));
      const std::span<SortKey> sought = sought_room.take(call[1].size(row));
      if (row == 0 || !call[0].is_constant())
        read(call[0].data(row), sorted.size(), 0, sorted.data());
      read(call[1].data(row), sought.size(), 0, sought.data());
      const int64_t length = shape[shape.rank() - 1];
      const int64_t count = wanted[wanted.rank() - 1];
      for (int64_t line = 0; line < lines && count > 0; ++line) {
        search(sorted.subspan(line * length, length), sought.subspan(line * count, count));
      }
      store_integers<SortKey>(sought, length, result, row);
    }
  });
  return {result};
}

const Registration kSort("sort", with_attrs(sort), {Layout::kAny});
const Registration kSearchSorted("searchsorted", with_attrs(search_sorted), {Layout::kAny});

}  // namespace
}  // namespace feedline
