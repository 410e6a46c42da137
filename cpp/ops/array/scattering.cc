// Values written to the places that indices name.
#include "base/bytes.h"
#include "ops/array/coordinates.h"
#include "ops/axes.h"
#include "ops/math/arithmetic.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"
#include "tensor/rows.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

// Brings `bytes` of updates into the tensor.
using Combine = void (*)(void* to, const void* from, size_t bytes);

template <typename Function>
Combine combine_with(Function /*function*/, DType dtype) {
  return visit_wide(dtype, [dtype]<typename T>(Type<T>) -> Combine {
    if constexpr (std::is_invocable_v<Function, T, T>) {
      return [](void* to, const void* from, size_t bytes) {
        T* items = static_cast<T*>(to);
        for (size_t at = 0; at < bytes / sizeof(T); ++at) {
          items[at] = Function()(items[at], static_cast<const T*>(from)[at]);
        }
      };
    } else {
      invalid("Values of ", dtype, " have no order.");
    }
  });
}

Combine combine_named(const std::string& name, DType dtype) {
  if (name == "add") return combine_with(kAdd, dtype);
  if (name == "sub") return combine_with(kSubtract, dtype);
  if (name == "min") return combine_with(kMinimum, dtype);
  return name == "max" ? combine_with(kMaximum, dtype) : copy_bytes;
}

Column scatter(const Column& tensor, const Column& indices, const Column& updates, Combine combine,
               bool lenient) {
  Column result = allocate_like(tensor.dtype(), tensor);
  for (int64_t row = 0; row < tensor.rows(); ++row) {
    const Shape wanted = addressed_shape(tensor.shape(row), indices.shape(row), 0);
    if (updates.shape(row) != wanted) {
      invalid("The updates must have the shape ", wanted, ", not ", updates.shape(row), ".");
    }
    copy_bytes(result.mutable_data(row), tensor.data(row), tensor.row_bytes(row));
    if (updates.size(row) == 0) continue;
    const std::vector<int64_t> places =
        addressed_places(tensor.shape(row), indices, row, 0, lenient);
    const size_t piece = updates.row_bytes(row) / places.size();
    for (size_t at = 0; at < places.size(); ++at) {
      if (places[at] < 0) continue;
      combine(result.mutable_data(row) + places[at] * piece, updates.data(row) + at * piece, piece);
    }
  }
  return result;
}

// Takes the tensor, the indices and the updates.
Columns scatter_nd(const Call& call, const Attr& attrs) {
  const std::string name = attrs["combine"].text();
  const bool lenient = attrs["lenient"].flag();
  const DType dtype = call[0].dtype();
  require_dtype(call[2], dtype);
  const DType working = name == "update" ? dtype : wide_dtype(dtype);
  const Combine combine = combine_named(name, working);
  return {cast(scatter(cast(call[0], working), call[1], cast(call[2], working), combine, lenient),
               dtype)};
}

// Takes the indices, the depth, the value for a match and the value for the rest.
Columns one_hot(const Call& call, int64_t wanted_axis) {
  const Column indices = call[0].dtype() == DType::kInt32 ? call[0] : cast(call[0], DType::kInt64);
  const int64_t depth = call[1].integer();
  const DType dtype = call[2].dtype();
  require_dtype(call[3], dtype);
  if (depth < 0) invalid("one_hot's depth cannot be ", depth, ".");
  const auto axis_of = [&](int64_t row) {
    return axis_below(wanted_axis, indices.shape(row).rank() + 1);
  };
  Column result = allocate_rows(dtype, call.rows, !indices.has_cells(), [&](int64_t row) {
    return spliced(indices.shape(row), axis_of(row), axis_of(row), {depth});
  });
  const size_t item = item_size(dtype);
  for (int64_t row = 0; row < call.rows; ++row) {
    if (call[2].shape(row).rank() != 0 || call[3].shape(row).rank() != 0) {
      invalid("one_hot's on_value and off_value must be scalars.");
    }
    if (result.size(row) == 0) continue;
    char* to = result.mutable_data(row);
    fill_items(to, result.size(row), call[3].data(row), item);
    const int64_t inner = span_of(indices.shape(row), axis_of(row), indices.shape(row).rank());
    const int64_t count = indices.size(row);
    const char* on = call[2].data(row);
    const auto mark = [=](const auto* wanted) {
      for (int64_t first = 0; first < count; first += inner) {
        for (int64_t at = 0; at < inner; ++at) {
          const int64_t index = wanted[first + at];
          if (index < 0 || index >= depth) continue;
          char* place = to + (first * depth + index * inner + at) * item;
          if (item == 1) {
            *place = *on;
          } else {
            copy_bytes(place, on, item);
          }
        }
      }
    };
    if (indices.dtype() == DType::kInt32) {
      mark(indices.data<int32_t>(row));
    } else {
      mark(indices.data<int64_t>(row));
    }
  }
  return {result};
}

Kernel make_one_hot(const Attr& attrs) {
  return [axis = attrs["axis"].integer()](const Call& call) { return one_hot(call, axis); };
}

const Registration kScatterNd("scatter_nd", with_attrs(scatter_nd), {Layout::kAny});
const Registration kOneHot("one_hot", make_one_hot, {Layout::kAny, Layout::kShared, Layout::kAny});

}  // namespace
}  // namespace feedline
