// Parts of a tensor, chosen by indices, by a mask or by counts.
#include <algorithm>

#include "base/bytes.h"
#include "ops/array/coordinates.h"
#include "ops/axes.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

// Copies the pieces of `from` that `places` number, and returns the end of what it wrote.
char* take(const char* from, std::span<const int64_t> places, size_t piece, char* to) {
  const auto copy = [&](auto bytes) {
    for (const int64_t place : places) {
      copy_bytes(to, from + place * bytes, bytes);
      to += bytes;
    }
    return to;
  };
  if (piece == 1) return copy(std::integral_constant<size_t, 1>());
  if (piece == 4) return copy(std::integral_constant<size_t, 4>());
  return piece == 8 ? copy(std::integral_constant<size_t, 8>()) : copy(piece);
}

size_t bytes_from(const Column& column, int64_t row, int axis) {
  const Shape& shape = column.shape(row);
  return span_of(shape, axis, shape.rank()) * item_size(column.dtype());
}

// Whether the axes of `shape` from `first` on start with `count` axes of `other`.
bool has_axes(const Shape& shape, int64_t first, const Shape& other, int64_t count) {
  return first >= 0 && count >= 0 && count <= other.rank() && first + count <= shape.rank() &&
         std::equal(other.begin(), other.begin() + count, shape.begin() + first);
}

// Takes the tensor, the indices and the axis.
Columns gather(const Call& call, int64_t batch_dims) {
  const Column& params = call[0];
  const Column& indices = call[1];
  const auto axes_of = [&](int64_t row) {
    const Shape& shape = params.shape(row);
    const int axis = axis_below(call[2].integer(), shape.rank());
    const int64_t batch = batch_dims < 0 ? batch_dims + indices.shape(row).rank() : batch_dims;
    if (batch > axis || !has_axes(shape, 0, indices.shape(row), batch)) {
      invalid("Cannot gather along axis ", axis, " of the shape ", shape, " with indices of shape ",
              indices.shape(row), " and ", batch_dims, " batch axes.");
    }
    return std::pair(static_cast<int>(batch), axis);
  };
  Column result =
      allocate_rows(params.dtype(), call.rows, !any_cells(call.inputs), [&](int64_t row) {
        const auto [batch, axis] = axes_of(row);
        return spliced(params.shape(row), axis, axis + 1, indices.shape(row).from(batch));
      });
  std::vector<int64_t> places;
  for (int64_t row = 0; row < call.rows; ++row) {
    if (result.size(row) == 0) continue;
    const auto [batch, axis] = axes_of(row);
    const Shape& shape = params.shape(row);
    places.resize(indices.size(row));
    for (int64_t at = 0; at < std::ssize(places); ++at) {
      places[at] = integer_at(indices, row, at);
      if (places[at] < 0 || places[at] >= shape[axis]) {
        invalid("The index ", places[at], " is not in [0, ", shape[axis], ").");
      }
    }
    const size_t piece = bytes_from(params, row, axis + 1);
    const size_t per_batch = places.size() / span_of(shape, 0, batch);
    const char* from = params.data(row);
    char* to = result.mutable_data(row);
    for (size_t first = 0; first < places.size(); first += per_batch) {
      for (int64_t turns = span_of(shape, batch, axis); turns > 0; --turns) {
        to = take(from, std::span(places).subspan(first, per_batch), piece, to);
        from += shape[axis] * piece;
      }
    }
  }
  return {result};
}

Columns gather_nd(const Call& call, const Attr& attrs) {
  const int64_t batch_dims = attrs["batch_dims"].integer();
  const bool lenient = attrs["lenient"].flag();
  const Column& params = call[0];
  const Column& indices = call[1];
  Column result =
      allocate_rows(params.dtype(), call.rows, !any_cells(call.inputs), [&](int64_t row) {
        return addressed_shape(params.shape(row), indices.shape(row), batch_dims);
      });
  for (int64_t row = 0; row < call.rows; ++row) {
    if (result.size(row) == 0) continue;
    const std::vector<int64_t> places =
        addressed_places(params.shape(row), indices, row, batch_dims, lenient);
    const size_t piece = result.row_bytes(row) / places.size();
    char* to = result.mutable_data(row);
    for (const int64_t place : places) {
      if (place < 0) {
        std::memset(to, 0, piece);
      } else {
        copy_bytes(to, params.data(row) + place * piece, piece);
      }
      to += piece;
    }
  }
  return {result};
}

// Writes the places of the true flags, and returns their number. Masks often have long false runs,
// as over padding, which it passes over a word at a time.
size_t find_true(std::span<const uint8_t> flags, int64_t* places) {
  size_t found = 0;
  const auto note = [&](size_t at) {
    places[found] = static_cast<int64_t>(at);
    found += flags[at] != 0 ? 1 : 0;
  };
  size_t at = 0;
  for (; at + 8 <= flags.size(); at += 8) {
    if (load<uint64_t>(&flags[at]) == 0) continue;
    for (size_t step = 0; step < 8; ++step) note(at + step);
  }
  for (; at < flags.size(); ++at) note(at);
  return found;
}

// Takes the tensor, the mask and the first axis that the mask covers.
Columns boolean_mask(const Call& call) {
  const Column& input = call[0];
  const Column& mask = call[1];
  const int64_t first = call[2].integer();
  require_dtype(mask, DType::kBool);
  const auto axis = static_cast<int>(first);
  Column result = allocate_rows(input.dtype(), call.rows, false, [&](int64_t row) {
    const int covered = mask.shape(row).rank();
    if (covered == 0 || axis != first ||
        !has_axes(input.shape(row), axis, mask.shape(row), covered)) {
      invalid("A mask of shape ", mask.shape(row), " does not fit the shape ", input.shape(row),
              " at axis ", first, ".");
    }
    const auto flags = mask.items<uint8_t>(row);
    const int64_t kept = std::ssize(flags) - std::count(flags.begin(), flags.end(), 0);
    return spliced(input.shape(row), axis, axis + covered, {kept});
  });
  std::vector<int64_t> places;
  for (int64_t row = 0; row < call.rows; ++row) {
    if (result.size(row) == 0) continue;
    const auto flags = mask.items<uint8_t>(row);
    places.resize(flags.size());
    const size_t kept = find_true(flags, places.data());
    const size_t piece = bytes_from(result, row, axis + 1);
    char* to = result.mutable_data(row);
    for (int64_t turn = 0, turns = span_of(input.shape(row), 0, axis); turn < turns; ++turn) {
      to = take(input.data(row) + turn * flags.size() * piece, {places.data(), kept}, piece, to);
    }
  }
  return {result};
}

// Takes the tensor, and one count for all positions on the axis or one for each.
Columns repeat(const Call& call, const Attr& attrs) {
  const int64_t wanted_axis = attrs["axis"].integer();
  const Column& input = call[0];
  const Column& counts = call[1];
  const auto count_at = [&](int64_t row, int64_t at) {
    if (counts.size(row) == 1) return counts.integer(row);
    return std::max<int64_t>(integer_at(counts, row, at), 0);
  };
  Column result = allocate_rows(input.dtype(), call.rows, false, [&](int64_t row) {
    Shape shape = input.shape(row);
    int64_t& length = shape[axis_below(wanted_axis, shape.rank())];
    if (counts.shape(row).rank() > 1 || (counts.size(row) != 1 && counts.size(row) != length)) {
      invalid("Cannot repeat ", length, " positions by counts of shape ", counts.shape(row), ".");
    }
    int64_t total = 0;
    for (int64_t at = 0; at < counts.size(row); ++at) total = add_sizes(total, count_at(row, at));
    length = counts.size(row) == 1 ? multiply_sizes(length, total) : total;
    return shape;
  });
  for (int64_t row = 0; row < call.rows; ++row) {
    if (result.size(row) == 0) continue;
    const Shape& shape = input.shape(row);
    const int axis = axis_below(wanted_axis, shape.rank());
    const size_t piece = bytes_from(input, row, axis + 1);
    const char* from = input.data(row);
    char* to = result.mutable_data(row);
    for (int64_t turns = span_of(shape, 0, axis); turns > 0; --turns) {
      for (int64_t at = 0; at < shape[axis]; ++at, from += piece) {
        const int64_t count = count_at(row, at);
        fill_items(to, count, from, piece);
        to += count * piece;
      }
    }
  }
  return {result};
}

Kernel make_gather(const Attr& attrs) {
  return [batch = attrs["batch_dims"].integer()](const Call& call) { return gather(call, batch); };
}

const Registration kGather("gather", make_gather, {Layout::kAny, Layout::kAny, Layout::kShared});
const Registration kGatherNd("gather_nd", with_attrs(gather_nd), {Layout::kAny});
const Registration kBooleanMask("boolean_mask", stateless(boolean_mask),
                                {Layout::kAny, Layout::kAny, Layout::kShared});
const Registration kRepeat("repeat", with_attrs(repeat), {Layout::kAny});

}  // namespace
}  // namespace feedline
