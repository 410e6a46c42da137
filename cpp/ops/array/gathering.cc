// Parts of a tensor, chosen by indices, by a mask or by counts.
#include <algorithm>
#include <array>

#include "ops/array/coordinates.h"
#include "ops/array/indices.h"
#include "ops/array/masks.h"
#include "ops/array/pieces.h"
#include "ops/array/weave.h"
#include "ops/array/window.h"
#include "ops/axes.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

// Lines of pieces, from each of which the same places are taken.
struct Lines {
  template <typename Index>
  void take(std::span<const Index> places, const char* from, char* to) const {
    const size_t taken = places.size() * piece;
    if (count >= kFewestWoven && taken == to_step && taken <= Weave::kNarrowBytes) {
      std::vector<Strand> strands;
      for (const Index place : places) {
        strands.push_back({from, static_cast<ptrdiff_t>(place * piece),
                           static_cast<ptrdiff_t>(from_step), piece});
      }
      return Weave(strands, count).write(to);
    }
    for (int64_t line = 0; line < count; ++line) {
      take_pieces(from + line * from_step, places, piece, to + line * to_step);
    }
  }

  static constexpr int64_t kFewestWoven = 16;

  int64_t count;
  size_t piece;
  size_t from_step;
  size_t to_step;
};

size_t bytes_from(const Column& column, int64_t row, int axis) {
  const Shape& shape = column.shape(row);
  return span_of(shape, axis, shape.rank()) * item_size(column.dtype());
}

// Whether the axes of `shape` from `first` on start with `count` axes of `other`.
bool has_axes(const Shape& shape, int64_t first, const Shape& other, int64_t count) {
  return first >= 0 && count >= 0 && count <= other.rank() && first + count <= shape.rank() &&
         std::equal(other.begin(), other.begin() + count, shape.begin() + first);
}

template <typename Index>
void require_below(std::span<const Index> places, int64_t size) {
  Index highest = 0;
  for (const Index place : places) highest = std::max(highest, place);
  if (is_below(highest, size)) return;
  for (const Index place : places) {
    if (!is_below(place, size))
      invalid("The index ", value_of(place), " is not in [0, ", size, ").");
  }
}

// Gathers for `rows` rows, from `first` on, that have the same shapes. The results are not empty.
template <typename Index>
void gather_rows(const Column& params, const Column& indices, int64_t first, int64_t rows,
                 int batch, int axis, Column& result) {
  const Shape& shape = params.shape(first);
  const size_t piece = bytes_from(params, first, axis + 1);
  const int64_t batches = span_of(shape, 0, batch);
  size_t per_batch = indices.size(first) / batches;
  Lines lines = {span_of(shape, batch, axis), piece, shape[axis] * piece, per_batch * piece};
  // Many small rows are one row, if they share the table or the indices.
  if (batches == 1 && lines.count == 1 && params.is_constant() && indices.is_packed()) {
    per_batch *= std::exchange(rows, 1);
    lines.to_step = per_batch * piece;
  } else if (batches == 1 && params.is_packed() && indices.is_constant()) {
    lines.count *= std::exchange(rows, 1);
  }
  for (int64_t row = first; row < first + rows; ++row) {
    const std::span places(indices.data<Index>(row), batches * per_batch);
    require_below(places, shape[axis]);
    for (int64_t at = 0; at < batches; ++at) {
      lines.take(places.subspan(at * per_batch, per_batch),
                 params.data(row) + at * lines.count * lines.from_step,
                 result.mutable_data(row) + at * lines.count * lines.to_step);
    }
  }
}

// Takes the tensor, the indices and the axis.
Columns gather(const Call& call, int64_t batch_dims) {
  const Column& params = call[0];
  const Column indices = as_indices(call[1]);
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
  const bool alike = !params.has_cells() && !indices.has_cells();
  Column result = allocate_rows(params.dtype(), call.rows, alike, [&](int64_t row) {
    const auto [batch, axis] = axes_of(row);
    return spliced(params.shape(row), axis, axis + 1, indices.shape(row).from(batch));
  });
  const int64_t rows = alike ? call.rows : 1;
  visit_indices(indices.dtype(), [&]<typename Index>(Type<Index>) {
    for (int64_t row = 0; row < call.rows; row += rows) {
      if (result.size(row) == 0) continue;
      const auto [batch, axis] = axes_of(row);
      gather_rows<Index>(params, indices, row, rows, batch, axis, result);
    }
  });
  return {result};
}

Columns gather_nd(const Call& call, const Attr& attrs) {
  const int64_t batch_dims = attrs["batch_dims"].integer();
  const bool lenient = attrs["lenient"].flag();
  const Column& params = call[0];
  const Column indices = as_indices(call[1]);
  Column result =
      allocate_rows(params.dtype(), call.rows, !any_cells(call.inputs), [&](int64_t row) {
        return addressed_shape(params.shape(row), indices.shape(row), batch_dims);
      });
  for (int64_t row = 0; row < call.rows; ++row) {
    if (result.size(row) == 0) continue;
    const Shape& shape = indices.shape(row);
    const size_t piece = bytes_from(result, row, shape.rank() - 1);
    const auto take = [&](const Addresses& places) {
      char* to = result.mutable_data(row) + places.first * piece;
      if (places.all_inside) return take_pieces(params.data(row), places.numbers, piece, to);
      std::memset(to, 0, places.numbers.size() * piece);
      for (const uint64_t number : places.numbers) {
        if (number != Addresses::kOutside) copy_bytes(to, params.data(row) + number * piece, piece);
        to += piece;
      }
    };
    visit_places(params.shape(row), indices, row, batch_dims, lenient, std::cref(take));
  }
  return {result};
}

void take_masked(const Lines& lines, std::span<const uint8_t> flags, const char* from, char* to) {
  visit_true(flags, [&](size_t first, std::span<const uint16_t> places) {
    const char* const start = from + first * lines.piece;
    // Masks often keep one long run, as before padding.
    if (lines.count == 1 && places.back() - places.front() + 1 == std::ssize(places)) {
      copy_bytes(to, start + places.front() * lines.piece, places.size() * lines.piece);
    } else {
      lines.take(places, start, to);
    }
    to += places.size() * lines.piece;
  });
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
    return spliced(input.shape(row), axis, axis + covered, {count_true(mask.items<uint8_t>(row))});
  });
  for (int64_t row = 0; row < call.rows; ++row) {
    if (result.size(row) == 0) continue;
    const size_t piece = bytes_from(result, row, axis + 1);
    const Lines lines = {span_of(input.shape(row), 0, axis), piece, mask.size(row) * piece,
                         result.shape(row)[axis] * piece};
    take_masked(lines, mask.items<uint8_t>(row), input.data(row), result.mutable_data(row));
  }
  return {result};
}

template <int kRank>
void write_coordinates(const Shape& shape, std::span<const uint8_t> flags, int64_t* to) {
  const int last = (kRank == 0 ? shape.rank() : kRank) - 1;
  const int64_t length = shape[last];
  std::array<int64_t, Shape::kMaxRank> line{};  // The coordinates on the axes before the last.
  int64_t line_start = 0;
  visit_true(flags, [&](size_t first, std::span<const uint16_t> places) {
    for (const uint16_t offset : places) {
      const auto place = static_cast<int64_t>(first + offset);
      for (; last > 0 && place - line_start >= length; line_start += length) {
        for (int axis = last - 1; ++line[axis] == shape[axis] && axis > 0; --axis) line[axis] = 0;
      }
      for (int axis = 0; axis < last; ++axis) *to++ = line[axis];
      *to++ = place - line_start;
    }
  });
}

Columns true_coordinates(const Call& call) {
  const Column& mask = call[0];
  if (mask.dtype() != DType::kBool) invalid("Expected a bool mask, but found ", mask.dtype(), ".");
  Column result = allocate_rows(DType::kInt64, call.rows, false, [&](int64_t row) {
    return Shape{count_true(mask.items<uint8_t>(row)), mask.shape(row).rank()};
  });
  for (int64_t row = 0; row < call.rows; ++row) {
    if (result.size(row) == 0) continue;
    const Shape& shape = mask.shape(row);
    const auto write = shape.rank() == 1   ? write_coordinates<1>
                       : shape.rank() == 2 ? write_coordinates<2>
                                           : write_coordinates<0>;
    write(shape, mask.items<uint8_t>(row), result.mutable_data<int64_t>(row));
  }
  return {result};
}

// Writes a row's counts as int64, with 0 for a negative one, and returns their sum.
int64_t read_counts(const Column& counts, int64_t row, int64_t* to) {
  require_integers(counts);
  cast_items(counts.dtype(), counts.data(row), DType::kInt64, to, counts.size(row));
  int64_t total = 0;
  for (int64_t& count : std::span(to, counts.size(row))) {
    count = std::max<int64_t>(count, 0);
    if (__builtin_add_overflow(total, count, &total)) invalid("The counts are too large.");
  }
  return total;
}

// Takes the tensor, and one count for all positions on the axis or one for each.
Columns repeat(const Call& call, const Attr& attrs) {
  const int64_t wanted_axis = attrs["axis"].integer();
  const Column& input = call[0];
  Column counts = allocate_like(DType::kInt64, call[1]);
  Column result = allocate_rows(input.dtype(), call.rows, false, [&](int64_t row) {
    Shape shape = input.shape(row);
    int64_t& length = shape[axis_below(wanted_axis, shape.rank())];
    if (counts.shape(row).rank() > 1 || (counts.size(row) != 1 && counts.size(row) != length)) {
      invalid("Cannot repeat ", length, " positions by counts of shape ", counts.shape(row), ".");
    }
    length = counts.size(row) == 1 ? multiply_sizes(length, call[1].integer(row))
                                   : read_counts(call[1], row, counts.mutable_data<int64_t>(row));
    return shape;
  });
  const size_t item = item_size(input.dtype());
  for (int64_t row = 0; row < call.rows; ++row) {
    if (result.size(row) == 0) continue;
    const Shape& shape = input.shape(row);
    const int axis = axis_below(wanted_axis, shape.rank());
    const int64_t inner = span_of(shape, axis + 1, shape.rank());
    if (counts.size(row) == 1) {
      Window window;
      window.add_axis(span_of(shape, 0, axis + 1), inner);
      window.add_tiled_axis(call[1].integer(row), inner, 1);
      window.copy(input.data(row), result.mutable_data(row), item, 1, 0);
      continue;
    }
    const size_t written = bytes_from(result, row, axis);
    for (int64_t turn = 0, turns = span_of(shape, 0, axis); turn < turns; ++turn) {
      repeat_pieces(input.data(row) + turn * shape[axis] * inner * item, counts.items<int64_t>(row),
                    inner * item, {result.mutable_data(row) + turn * written, written});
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
const Registration kTrueCoordinates("true_coordinates", stateless(true_coordinates),
                                    {Layout::kAny});
const Registration kRepeat("repeat", with_attrs(repeat), {Layout::kAny});

}  // namespace
}  // namespace feedline
