// Operations that compare items. Numbers become keys first, so one algorithm serves every dtype.
#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "base/bytes.h"
#include "ops/axes.h"
#include "tensor/dispatch.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;
constexpr uint64_t kNanKey = UINT64_MAX;

// An integer that sorts as the number does. The two zeros share one, and NaN comes last.
template <typename T>
uint64_t key_of(T value) {
  if constexpr (std::is_unsigned_v<T>) {
    return value;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(int64_t{value}) ^ kSignBit;
  } else if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value)) return kNanKey;
    const auto bits = std::bit_cast<uint64_t>(value == 0 ? 0.0 : value);
    return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
  } else if constexpr (sizeof(T) == 2) {
    return key_of(static_cast<float>(value));
  } else {
    invalid("Complex numbers have no order.");
  }
}

void read_keys(const Column& column, int64_t row, std::vector<uint64_t>& keys) {
  keys.resize(column.size(row));
  visit_number(column.dtype(), [&]<typename T>(Type<T>) {
    const std::span<const T> items = column.items<T>(row);
    std::transform(items.begin(), items.end(), keys.begin(), key_of<T>);
  });
}

void sort_row(const Column& input, int64_t row, int axis, uint64_t flip, Column& values,
              Column& indices) {
  const Shape& shape = input.shape(row);
  const int64_t length = shape[axis];
  const int64_t kept = values.shape(row)[axis];
  const int64_t inner = span_of(shape, axis + 1, shape.rank());
  const size_t item = item_size(input.dtype());
  std::vector<uint64_t> keys;
  read_keys(input, row, keys);
  std::vector<std::pair<uint64_t, int64_t>> line(length);
  for (int64_t number = 0; number < input.size(row) / length; ++number) {
    const int64_t from = number / inner * length * inner + number % inner;
    const int64_t to = number / inner * kept * inner + number % inner;
    for (int64_t at = 0; at < length; ++at) line[at] = {keys[from + at * inner] ^ flip, at};
    std::nth_element(line.begin(), line.begin() + kept, line.end());
    std::sort(line.begin(), line.begin() + kept);
    for (int64_t at = 0; at < kept; ++at) {
      set_integer(indices, row, to + at * inner, line[at].second);
      copy_bytes(values.mutable_data(row) + (to + at * inner) * item,
                 input.data(row) + (from + line[at].second * inner) * item, item);
    }
  }
}

// Gives the sorted items and where each came from. Equal items keep their order. A second input
// says how many to keep.
Columns sort(const Call& call, const Attr& attrs) {
  const Column& input = call[0];
  const auto axis_of = [&input, wanted = attrs["axis"].integer()](int64_t row) {
    return axis_below(wanted, input.shape(row).rank());
  };
  Column values = allocate_rows(input.dtype(), call.rows, false, [&](int64_t row) {
    Shape shape = input.shape(row);
    int64_t& length = shape[axis_of(row)];
    const int64_t kept = call.inputs.size() > 1 ? call[1].integer(row) : length;
    if (kept < 0 || kept > length) invalid("Cannot take the top ", kept, " of ", length, ".");
    length = kept;
    return shape;
  });
  Column indices = allocate_like(attrs["dtype"].dtype(), values);
  const uint64_t flip = attrs["descending"].flag() ? UINT64_MAX : 0;
  for (int64_t row = 0; row < call.rows; ++row) {
    if (values.size(row) > 0) sort_row(input, row, axis_of(row), flip, values, indices);
  }
  return {values, indices};
}

// Takes the sorted sequences and the values to find in each.
Columns search_sorted(const Call& call, const Attr& attrs) {
  const bool right = attrs["right"].flag();
  require_dtype(call[1], call[0].dtype());
  Column result = allocate_like(attrs["dtype"].dtype(), call[1]);
  std::vector<uint64_t> sorted;
  std::vector<uint64_t> sought;
  for (int64_t row = 0; row < call.rows; ++row) {
    const Shape& shape = call[0].shape(row);
    const Shape& wanted = call[1].shape(row);
    if (shape.rank() == 0 || wanted.rank() == 0 ||
        span_of(shape, 0, shape.rank() - 1) != span_of(wanted, 0, wanted.rank() - 1)) {
      invalid("Cannot search sequences of shape ", shape, " for values of shape ", wanted, ".");
    }
    if (row == 0 || !call[0].is_constant()) read_keys(call[0], row, sorted);
    read_keys(call[1], row, sought);
    const int64_t length = shape[shape.rank() - 1];
    for (int64_t at = 0; at < std::ssize(sought); ++at) {
      const auto first = sorted.begin() + at / wanted[wanted.rank() - 1] * length;
      const auto found = right ? std::upper_bound(first, first + length, sought[at])
                               : std::lower_bound(first, first + length, sought[at]);
      set_integer(result, row, at, found - first);
    }
  }
  return {result};
}

struct Distinct {
  int64_t first_place;
  int64_t count;
};

// Numbers the distinct items of a row in `numbers`, in the order in which they first appear.
std::vector<Distinct> find_distinct(const Column& input, int64_t row, Column& numbers) {
  const bool text = input.dtype() == DType::kString;
  std::vector<uint64_t> keys;
  if (!text) read_keys(input, row, keys);
  std::unordered_map<std::string_view, int64_t> seen(input.size(row));
  std::vector<Distinct> found;
  for (int64_t at = 0; at < input.size(row); ++at) {
    const std::string_view bytes =
        text ? input.data<std::string_view>(row)[at]
             : std::string_view(reinterpret_cast<const char*>(&keys[at]), sizeof(uint64_t));
    int64_t number = std::ssize(found);
    const bool is_nan = is_floating(input.dtype()) && keys[at] == kNanKey;
    if (!is_nan) number = seen.try_emplace(bytes, number).first->second;
    if (number == std::ssize(found)) found.push_back({at, 0});
    ++found[number].count;
    set_integer(numbers, row, at, number);
  }
  return found;
}

// Gives the distinct items, each item's number among them, and how often each appears.
Columns unique(const Call& call, const Attr& attrs) {
  const DType dtype = attrs["dtype"].dtype();
  const Column& input = call[0];
  Column numbers = allocate_rows(dtype, call.rows, !input.has_cells(), [&](int64_t row) {
    const Shape& shape = input.shape(row);
    if (shape.rank() != 1) invalid("unique needs a vector, not the shape ", shape, ".");
    return shape;
  });
  std::vector<std::vector<Distinct>> found;
  std::vector<int64_t> lengths;
  for (int64_t row = 0; row < call.rows; ++row) {
    lengths.push_back(std::ssize(found.emplace_back(find_distinct(input, row, numbers))));
  }
  Column values = Column::allocate_ragged(input.dtype(), lengths, {});
  Column counts = Column::allocate_ragged(dtype, lengths, {});
  const size_t item = item_size(input.dtype());
  for (int64_t row = 0; row < call.rows; ++row) {
    for (int64_t at = 0; at < lengths[row]; ++at) {
      const Distinct& distinct = found[row][at];
      copy_bytes(values.mutable_data(row) + at * item,
                 input.data(row) + distinct.first_place * item, item);
      set_integer(counts, row, at, distinct.count);
    }
  }
  return {values, numbers, counts};
}

const Registration kSort("sort", with_attrs(sort), {Layout::kAny});
const Registration kSearchSorted("searchsorted", with_attrs(search_sorted), {Layout::kAny});
const Registration kUnique("unique", with_attrs(unique), {Layout::kAny});

}  // namespace
}  // namespace feedline
