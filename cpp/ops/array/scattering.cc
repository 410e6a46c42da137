// Values written to the places that indices name.
#include <algorithm>
#include <array>

#include "ops/array/coordinates.h"
#include "ops/array/indices.h"
#include "ops/array/pieces.h"
#include "ops/axes.h"
#include "ops/math/arithmetic.h"
#include "tensor/batch_memory.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"
#include "tensor/rows.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

// Brings pieces of `bytes` each, which follow each other in `from`, to their places in the tensor.
using Combine = void (*)(char* tensor, std::span<const uint64_t> places, const char* from,
                         size_t bytes);

void overwrite(char* tensor, std::span<const uint64_t> places, const char* from, size_t bytes) {
  visit_copier(bytes, [=](auto copy) {
    const char* next = from;
    for (const uint64_t place : places) {
      if (place != Addresses::kOutside) copy(tensor + place * copy.bytes, next);
      next += copy.bytes;
    }
  });
}

template <typename Function, typename T>
void accumulate(char* tensor, std::span<const uint64_t> places, const char* from, size_t bytes) {
  const auto bring = [&](auto length) {
    const auto* updates = reinterpret_cast<const T*>(from);
    for (const uint64_t place : places) {
      if (place != Addresses::kOutside) {
        T* items = reinterpret_cast<T*>(tensor) + place * length;
        for (size_t at = 0; at < length; ++at) items[at] = Function()(items[at], updates[at]);
      }
      updates += length;
    }
  };
  bytes == sizeof(T) ? bring(std::integral_constant<size_t, 1>()) : bring(bytes / sizeof(T));
}

template <typename Function>
Combine combine_with(Function /*function*/, DType dtype) {
  return visit_wide(dtype, [dtype]<typename T>(Type<T>) -> Combine {
    if constexpr (std::is_invocable_v<Function, T, T>) {
      return accumulate<Function, T>;
    } else {
      invalid("Values of ", dtype, " have no order.");
    }
  });
}

Combine combine_named(const std::string& name, DType dtype) {
  if (name == "add") return combine_with(kAdd, dtype);
  if (name == "sub") return combine_with(kSubtract, dtype);
  if (name == "min") return combine_with(kMinimum, dtype);
  return name == "max" ? combine_with(kMaximum, dtype) : overwrite;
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
    const Shape& shape = indices.shape(row);
    const size_t piece = updates.row_bytes(row) / span_of(shape, 0, shape.rank() - 1);
    const auto bring = [&](const Addresses& places) {
      combine(result.mutable_data(row), places.numbers, updates.data(row) + places.first * piece,
              piece);
    };
    visit_places(tensor.shape(row), indices, row, 0, lenient, std::cref(bring));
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
  return {cast(scatter(cast(call[0], working), as_indices(call[1]), cast(call[2], working), combine,
                       lenient),
               dtype)};
}

struct OneHot {
  // Up to this size, the items of one index are copied at once.
  static constexpr size_t kShortBytes = 128;

  // `inner` indices lie inside the new axis.
  template <typename Index>
  void write(std::span<const Index> indices, int64_t inner, char* to) const {
    if (inner == 1 && depth * item <= kShortBytes) return copy_from_strip(indices, to);
    fill_items(to, std::ssize(indices) * depth, off, item);
    visit_copier(item, [&](auto copy) {
      for (int64_t first = 0; first < std::ssize(indices); first += inner) {
        for (int64_t at = 0; at < inner; ++at) {
          const Index index = indices[first + at];
          if (is_below(index, depth))
            copy(to + (first * depth + index * inner + at) * copy.bytes, on);
        }
      }
    });
  }

  // Every possible result is a part of one strip, which has a single match in its middle.
  template <typename Index>
  void copy_from_strip(std::span<const Index> indices, char* to) const {
    std::array<char, 2 * kShortBytes> strip;
    fill_items(strip.data(), 2 * depth, off, item);
    char* const middle = strip.data() + depth * item;
    copy_bytes(middle, on, item);
    visit_copier(depth * item, [&](auto copy) {
      // Locals, since the compiler cannot tell that the copies leave the originals alone.
      const auto most = static_cast<Index>(depth);
      const size_t step = item;
      const Index* const from = indices.data();
      const size_t count = indices.size();
      char* const start = to;
#pragma GCC unroll 4
      for (size_t at = 0; at < count; ++at) {
        copy(start + at * copy.bytes, middle - std::min(from[at], most) * step);
      }
    });
  }

  int64_t depth;
  size_t item;
  const char* on;
  const char* off;
};

// Takes the indices, the depth, the value for a match and the value for the rest.
Columns one_hot(const Call& call, int64_t wanted_axis, bool final) {
  const Column indices = as_indices(call[0]);
  const int64_t depth = call[1].integer();
  const DType dtype = call[2].dtype();
  require_dtype(call[3], dtype);
  if (depth < 0) invalid("one_hot's depth cannot be ", depth, ".");
  const auto axis_of = [&](int64_t row) {
    return axis_below(wanted_axis, indices.shape(row).rank() + 1);
  };
  const auto shape_of = [&](int64_t row) {
    return spliced(indices.shape(row), axis_of(row), axis_of(row), {depth});
  };
  Column result = final && call.rows == 1
                      ? BatchMemory::allocate(dtype, shape_of(0))
                      : allocate_rows(dtype, call.rows, !indices.has_cells(), shape_of);
  const bool together = indices.is_packed() && all_constant(call.inputs.subspan(2));
  const int64_t rows = together ? call.rows : 1;
  for (int64_t row = 0; row < call.rows; row += rows) {
    if (call[2].shape(row).rank() != 0 || call[3].shape(row).rank() != 0) {
      invalid("one_hot's on_value and off_value must be scalars.");
    }
    if (result.size(row) == 0) continue;
    const int64_t inner = span_of(indices.shape(row), axis_of(row), indices.shape(row).rank());
    const OneHot writer = {depth, item_size(dtype), call[2].data(row), call[3].data(row)};
    visit_indices(indices.dtype(), [&]<typename Index>(Type<Index>) {
      writer.write(std::span(indices.data<Index>(row), rows * indices.size(row)), inner,
                   result.mutable_data(row));
    });
  }
  return {result};
}

Kernel make_one_hot(const Attr& attrs) {
  return [axis = attrs["axis"].integer(), final = attrs["final"].flag()](const Call& call) {
    return one_hot(call, axis, final);
  };
}

const Registration kScatterNd("scatter_nd", with_attrs(scatter_nd), {Layout::kAny});
const Registration kOneHot("one_hot", make_one_hot, {Layout::kAny, Layout::kShared, Layout::kAny});

}  // namespace
}  // namespace feedline
