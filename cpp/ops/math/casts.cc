// The same values, or the same bytes, in another dtype.
#include "base/bytes.h"
#include "ops/op.h"
#include "tensor/cast.h"

namespace feedline {
namespace {

Kernel make_cast(const Attr& attrs) {
  return [dtype = attrs["dtype"].dtype()](const Call& call) -> Columns {
    return {cast(call[0], dtype)};
  };
}

Shape bitcast_shape(const Shape& shape, DType from, DType to) {
  const auto from_size = static_cast<int64_t>(item_size(from));
  const auto to_size = static_cast<int64_t>(item_size(to));
  if (from_size < to_size) {
    if (shape.rank() == 0 || shape[shape.rank() - 1] != to_size / from_size) {
      invalid("To bitcast ", from, " to ", to, ", the last axis must have size ",
              to_size / from_size, ", but the shape is ", shape, ".");
    }
    return Shape(std::span(shape.begin(), shape.end() - 1));
  }
  Shape result = shape;
  if (from_size > to_size) result.push_back(from_size / to_size);
  return result;
}

Columns bitcast(const Call& call, const Attr& attrs) {
  const DType dtype = attrs["dtype"].dtype();
  const Column& input = call[0];
  if (is_indirect(input.dtype()) || is_indirect(dtype) || dtype == DType::kBool) {
    invalid("Cannot bitcast ", input.dtype(), " to ", dtype, ".");
  }
  // A copy, since the bytes may not be aligned for the new dtype.
  Column result =
      Column::allocate(dtype, call.rows, bitcast_shape(input.shape(), input.dtype(), dtype));
  copy_bytes(result.mutable_data(), input.data(), call.rows * input.row_bytes());
  return {result};
}

const Registration kCast("cast", make_cast, {Layout::kAny});
const Registration kBitcast("bitcast", with_attrs(bitcast));

}  // namespace
}  // namespace feedline
