// Totals of the items that share an id.
#include <algorithm>

#include "ops/axes.h"
#include "ops/math/accumulator.h"
#include "tensor/cast.h"

namespace feedline {
namespace {

// The inputs are the items, their ids and the number of totals. Negative ids are left out and
// high ones refused or, for "bins", the other way round.
Columns segment_totals(const Call& call, const Attr& attrs) {
  const bool bins = attrs["bins"].flag();
  const Accumulator accumulator(attrs["operation"].text(), call[0].dtype());
  const Column items = cast(call[0], total_dtype(call[0].dtype()));
  const Column ids = cast(call[1], DType::kInt64);
  Column totals = allocate_rows(items.dtype(), call.rows, false, [&](int64_t row) {
    const Shape& shape = items.shape(row);
    const Shape& leading = ids.shape(row);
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
    const int64_t piece = totals.shape(row).from(1).size();
    const size_t piece_bytes = piece * item_size(items.dtype());
    const char* from = items.data(row);
    for (const int64_t id : ids.items<int64_t>(row)) {
      if (bins && id < 0) invalid("bincount cannot count the negative number ", id, ".");
      if (!bins && id >= count) invalid("The id ", id, " is too high for ", count, " segments.");
      if (id >= 0 && id < count) {
        accumulator.merge(totals.mutable_data(row) + id * piece_bytes, from, piece);
      }
      from += piece_bytes;
    }
  }
  return {cast(totals, call[0].dtype())};
}

const Registration kSegments("segment_totals", with_attrs(segment_totals), {Layout::kAny});

}  // namespace
}  // namespace feedline
