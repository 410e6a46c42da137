// Totals of the items that share an id.
#include <algorithm>
#include <optional>

#include "ops/axes.h"
#include "ops/math/accumulator.h"
#include "tensor/cast.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

// Negative ids are left out and high ones refused or, for `bins`, the other way round.
void check_segment_ids(const Column& ids, int64_t row, int64_t count, bool bins) {
  for (int64_t at = 0; at < ids.size(row); ++at) {
    const int64_t id = integer_at(ids, row, at);
    if (bins && id < 0) invalid("bincount cannot count the negative number ", id, ".");
    if (!bins && id >= count) invalid("The id ", id, " is too high for ", count, " segments.");
  }
}

template <typename Id>
void require_ascending(std::span<const Id> ids) {
  int descends = !ids.empty() && ids[0] < 0;
  for (size_t at = 1; at < ids.size(); ++at) descends |= ids[at] < ids[at - 1];
  if (descends == 0) return;
  const Id wrong = ids[0] < 0 ? ids[0] : *std::ranges::is_sorted_until(ids);
  invalid("segment_ids must ascend from 0 or more, but ", wrong, " is out of order.");
}

// Takes each run of equal ids at once. The totals that no id names become `empty`.
template <typename Id>
void total_runs(const Accumulator& accumulator, const Accumulator::Segments& segments,
                const char* empty, char* totals) {
  const auto* const ids = static_cast<const Id*>(segments.ids);
  const size_t total_size = item_size(accumulator.total_dtype);
  const size_t item_line = segments.width * item_size(accumulator.item_dtype);
  int64_t next = 0;
  for (int64_t first = 0, end = 0; first < segments.lines; first = end) {
    const int64_t id = ids[first];
    int64_t step = 1;
    while (first + step < segments.lines && ids[first + step] == id) step *= 2;
    end =
        std::upper_bound(ids + first + step / 2, ids + std::min(first + step, segments.lines), id) -
        ids;
    if (id > next) {
      fill_items(totals + next * segments.width * total_size, (id - next) * segments.width, empty,
                 total_size);
    }
    accumulator.merge(totals + id * segments.width * total_size,
                      static_cast<const char*>(segments.items) + first * item_line, end - first,
                      segments.width);
    next = id + 1;
  }
}

// The inputs are the items, their ids and the number of totals. If "repeated", one item stands for
// those of all the ids. With "empty", the ids must ascend, and end at the last total.
Columns segment_totals(const Call& call, const Attr& attrs) {
  const bool repeated = attrs["repeated"].flag();
  const Accumulator accumulator(attrs["operation"].text(), call[0].dtype());
  const Column items = accumulator.items_of(call[0]);
  const Column ids = call[1].dtype() == DType::kInt32 ? call[1] : cast(call[1], DType::kInt64);
  const bool has_long_ids = ids.dtype() == DType::kInt64;
  std::optional<Column> empty = attrs["empty"].optional_tensor();
  if (empty) empty = cast(*empty, accumulator.total_dtype);
  for (int64_t row = 0; empty && row < call.rows; ++row) {
    has_long_ids ? require_ascending(ids.items<int64_t>(row))
                 : require_ascending(ids.items<int32_t>(row));
    const int64_t last = ids.size(row) == 0 ? -1 : integer_at(ids, row, ids.size(row) - 1);
    if (last != call[2].integer(row) - 1) invalid("The id ", last, " is too high for a segment.");
  }
  Column totals = allocate_rows(accumulator.total_dtype, call.rows, false, [&](int64_t row) {
    const Shape& shape = items.shape(row);
    const Shape leading = repeated ? Shape() : ids.shape(row);
    if (leading.rank() > shape.rank() ||
        !std::equal(leading.begin(), leading.end(), shape.begin())) {
      invalid("The shape of the data, ", shape, ", must start with that of the ids, ", leading,
              ".");
    }
    return shape.from(leading.rank()).with_leading(call[2].integer(row));
  });
  fill_totals(totals, attrs["initial"].tensor());
  for (int64_t row = 0; row < call.rows; ++row) {
    const int64_t count = totals.shape(row)[0];
    const int64_t width = totals.shape(row).from(1).size();
    const Accumulator::Segments segments{.items = items.data(row),
                                         .item_stride = repeated ? 0 : width,
                                         .width = width,
                                         .ids = ids.data(row),
                                         .has_long_ids = has_long_ids,
                                         .lines = ids.size(row),
                                         .total_lines = count};
    if (empty) {
      const auto total = has_long_ids ? total_runs<int64_t> : total_runs<int32_t>;
      total(accumulator, segments, empty->data(), totals.mutable_data(row));
    } else if (accumulator.scatter(totals.mutable_data(row), segments)) {
      check_segment_ids(ids, row, count, attrs["bins"].flag());
    }
  }
  return {cast(totals, call[0].dtype())};
}

const Registration kSegments("segment_totals", with_attrs(segment_totals), {Layout::kAny});

}  // namespace
}  // namespace feedline
