#include "tensor/rows.h"

#include <array>

#include "base/short_bytes.h"
#include "tensor/batch_memory.h"

namespace feedline {
namespace {

bool has_shape(const RowRange& range, const Shape& shape) {
  const int64_t checked = range.column->has_cells() ? range.count : 1;
  for (int64_t row = range.first; row < range.first + checked; ++row) {
    if (range.column->shape(row) != shape) return false;
  }
  return true;
}

char* copy_rows(const RowRange& range, size_t row_bytes, char* to) {
  if (range.count == 1 || range.column->is_packed()) {
    copy_bytes(to, range.column->data(range.first), range.count * row_bytes);
    return to + range.count * row_bytes;
  }
  for (int64_t row = range.first; row < range.first + range.count; ++row, to += row_bytes) {
    copy_bytes(to, range.column->data(row), row_bytes);
  }
  return to;
}

Owner own_sources(std::span<const RowRange> ranges, const Owner& (Column::*part)() const) {
  std::vector<Owner> owners;
  for (const RowRange& range : ranges) {
    const Owner& owner = (range.column->*part)();
    if (owners.empty() || owners.back() != owner) owners.push_back(owner);
  }
  return own_all(std::move(owners));
}

// Whether the rows have one shape and follow each other in one buffer, as in a BatchMemory.
bool lie_side_by_side(std::span<const RowRange> ranges) {
  const Column& first = *ranges.front().column;
  const char* next = first.data(ranges.front().first);
  for (const auto& [column, row, count] : ranges) {
    if (column->has_cells() || column->data(row) != next || column->storage() != first.storage() ||
        column->shape() != first.shape() || column->data(row + 1) != next + first.row_bytes()) {
      return false;
    }
    next += count * first.row_bytes();
  }
  return true;
}

Column join_values(std::span<const RowRange> ranges, const Owner& sources) {
  const Column& first = *ranges.front().column;
  const Shape& shape = first.shape(ranges.front().first);
  const size_t row_bytes = first.row_bytes(ranges.front().first);
  int64_t rows = 0;
  bool copy = row_bytes < kLargeRowBytes;
  std::array<const Column*, 61> checked{};  // Shuffled rows come from a few columns, many times.
  for (const RowRange& range : ranges) {
    rows += range.count;
    __builtin_prefetch(range.column->data(range.first));  // Nor are they in the cache.
    const Column*& seen = checked[reinterpret_cast<uintptr_t>(range.column) % checked.size()];
    if (range.column == seen) continue;
    if (range.column->dtype() != first.dtype()) {
      invalid("Elements differ in dtype: ", first.dtype(), " and ", range.column->dtype(), ".");
    }
    copy = copy && has_shape(range, shape);
    if (!range.column->has_cells()) seen = range.column;
  }
  if (copy) {
    Column joined = Column::allocate(first.dtype(), rows, shape);
    char* to = joined.mutable_data();
    for (const RowRange& range : ranges) {
      if (range.count > 1 || row_bytes < 16 || row_bytes > 32) {
        to = copy_rows(range, row_bytes, to);
        continue;
      }
      // Such as a record's view and its origin.
      const char* from = range.column->data(range.first);
      std::memcpy(to, from, 16);
      to += row_bytes;
      std::memcpy(to - 16, from + row_bytes - 16, 16);
    }
    return joined;
  }
  if (lie_side_by_side(ranges)) return first.slice(ranges.front().first, rows);
  std::vector<Column::Cell> cells;
  cells.reserve(rows);
  for (const RowRange& range : ranges) {
    for (int64_t row = range.first; row < range.first + range.count; ++row) {
      cells.push_back({range.column->data(row), range.column->shape(row)});
    }
  }
  return Column::view(first.dtype(), std::move(cells),
                      sources ? sources : own_sources(ranges, &Column::storage));
}

// Points the handles at copies of their objects, where these can be copied.
Owner detach_objects(std::span<Handle> handles, const Owner& originals) {
  std::vector<Owner> owners;
  bool needs_originals = false;
  for (Handle& handle : handles) {
    std::shared_ptr<const Object> copy = handle.object ? handle.object->detached() : nullptr;
    needs_originals = needs_originals || !copy;
    if (!copy) continue;
    handle.object = copy.get();
    owners.push_back(std::move(copy));
  }
  if (needs_originals) owners.push_back(originals);
  return own_all(std::move(owners));
}

}  // namespace

Column join_rows(std::span<const RowRange> ranges, const Owner& sources) {
  if (ranges.size() == 1) return ranges[0].column->slice(ranges[0].first, ranges[0].count);
  Column joined = join_values(ranges, sources);
  if (is_indirect(joined.dtype())) {
    joined.set_referents(sources ? sources : own_sources(ranges, &Column::referents));
  }
  return joined;
}

Column join_rows(std::span<const RowRange> ranges) { return join_rows(ranges, nullptr); }

Columns join_results(std::span<const Columns> parts) {
  Columns joined;
  std::vector<RowRange> ranges(parts.size());
  for (size_t index = 0; index < parts.front().size(); ++index) {
    for (size_t part = 0; part < parts.size(); ++part) {
      ranges[part] = {&parts[part][index], 0, parts[part][index].rows()};
    }
    joined.push_back(join_rows(ranges));
  }
  return joined;
}

Column select_rows(const Column& column, std::span<const int64_t> rows) {
  if (rows.empty()) return column.slice(0, 0);
  if (column.is_constant()) return column.repeated(static_cast<int64_t>(rows.size()));
  std::vector<RowRange> ranges;
  for (const int64_t row : rows) {
    if (!ranges.empty() && ranges.back().first + ranges.back().count == row) {
      ++ranges.back().count;
    } else {
      ranges.push_back({&column, row, 1});
    }
  }
  return join_rows(ranges);
}

Column allocate_like(DType dtype, const Column& model) {
  if (!model.has_cells()) return Column::allocate(dtype, model.rows(), model.shape());
  std::vector<Shape> shapes;
  shapes.reserve(model.rows());
  for (int64_t row = 0; row < model.rows(); ++row) shapes.push_back(model.shape(row));
  return Column::allocate(dtype, shapes);
}

bool has_one_shape(const Column& column) {
  return has_shape({&column, 0, column.rows()}, column.shape());
}

Column packed(const Column& column) {
  if (column.is_packed()) return column;
  if (!has_one_shape(column)) fail(Code::kInternal, "Cannot pack rows of different shapes.");
  Column result = Column::allocate(column.dtype(), column.rows(), column.shape());
  copy_rows({&column, 0, column.rows()}, column.row_bytes(), result.mutable_data());
  result.set_referents(column.referents());
  return result;
}

Column deep_copy(const Column& column) {
  Column copy = allocate_like(column.dtype(), column);
  int64_t items = 0;
  for (int64_t row = 0; row < column.rows(); ++row) {
    copy_bytes(copy.mutable_data(row), column.data(row), column.row_bytes(row));
    items += column.size(row);
  }
  if (column.dtype() == DType::kVariant) {
    const std::span handles(copy.mutable_data<Handle>(), static_cast<size_t>(items));
    copy.set_referents(detach_objects(handles, column.referents()));
  }
  if (column.dtype() != DType::kString) return copy;
  const std::span strings(copy.mutable_data<std::string_view>(), static_cast<size_t>(items));
  size_t bytes = 0;
  for (const std::string_view string : strings) bytes += string.size();
  Buffer text = allocate_buffer(bytes);
  for (std::string_view& string : strings) {
    char* const start = std::exchange(text.data, copy_text(string, text.data));
    string = {start, string.size()};
  }
  copy.set_referents(std::move(text.owner));
  return copy;
}

}  // namespace feedline
