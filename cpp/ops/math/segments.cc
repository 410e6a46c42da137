// Totals of the items that share an id.
#include <algorithm>

#include "ops/axes.h"
#include "ops/math/accumulator.h"
#include "tensor/cast.h"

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

// The inputs are the items, their ids and the number of totals. If "repeated", one item stands for
// those of all the ids.
Columns segment_totals(const Call& call, const Attr& attrs) {
  const bool repeated = attrs["repeated"].flag();
  const Accumulator accumulator(attrs["operation"].text(), call[0].dtype());
  const Column items = accumulator.items_of(call[0]);
  const Column ids = call[1].dtype() == DType::kInt32 ? call[1] : cast(call[1], DType::kInt64);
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
                                         .has_long_ids = ids.dtype() == DType::kInt64,
                                         .lines = ids.size(row),
                                         .total_lines = count};
    if (accumulator.scatter(totals.mutable_data(row), segments)) {
      check_segment_ids(ids, row, count, attrs["bins"].flag());
    }
  }
  return {cast(totals, call[0].dtype())};
}

const Registration kSegments("segment_totals", with_attrs(segment_totals), {Layout::kAny});

}  // namespace
}  // namespace feedline
