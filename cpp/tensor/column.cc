#include "tensor/column.h"

#include <algorithm>
#include <array>
#include <deque>
#include <new>
#include <utility>

namespace feedline {
namespace {

template <typename T>
std::vector<int64_t> widen(const Column& column, int64_t row) {
  const std::span<const T> items = column.items<T>(row);
  return {items.begin(), items.end()};
}

}  // namespace

struct Column::Places {
  explicit Places(size_t count) : rows(count) {}

  // Shares the last extent if it can.
  const Extent* extent_of(const Shape& shape) {
    if (extents.empty() || extents.back().shape != shape) extents.emplace_back(shape);
    return &extents.back();
  }

  std::vector<Place> rows;
  std::deque<Extent> extents;
};

Column Column::allocate(DType dtype, int64_t rows, const Shape& shape) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(rows, shape.size() * item_size(dtype), &bytes)) throw std::bad_alloc();
  Buffer buffer = allocate_buffer(bytes);
  Column column = view(dtype, rows, shape, buffer.data, std::move(buffer.owner));
  column.allocated_ = true;
  return column;
}

Column Column::allocate(DType dtype, std::span<const Shape> shapes) {
  const auto rows = static_cast<int64_t>(shapes.size());
  if (std::adjacent_find(shapes.begin(), shapes.end(), std::not_equal_to()) == shapes.end()) {
    return allocate(dtype, rows, shapes.empty() ? Shape() : shapes.front());
  }
  auto places = std::make_shared<Places>(shapes.size());
  for (int64_t row = 0; row < rows; ++row)
    places->rows[row].extent = places->extent_of(shapes[row]);
  return allocate(dtype, std::move(places));
}

Column Column::allocate_ragged(DType dtype, std::span<const int64_t> lengths, const Shape& piece) {
  if (std::adjacent_find(lengths.begin(), lengths.end(), std::not_equal_to()) == lengths.end()) {
    return allocate(dtype, std::ssize(lengths),
                    piece.with_leading(lengths.empty() ? 0 : lengths[0]));
  }
  auto places = std::make_shared<Places>(lengths.size());
  std::array<const Extent*, 64> recent{};
  for (size_t row = 0; row < lengths.size(); ++row) {
    const Extent*& extent = recent[static_cast<size_t>(lengths[row]) % recent.size()];
    if (extent == nullptr || extent->shape[0] != lengths[row]) {
      extent = places->extent_of(piece.with_leading(lengths[row]));
    }
    places->rows[row].extent = extent;
  }
  return allocate(dtype, std::move(places));
}

Column Column::allocate(DType dtype, std::shared_ptr<Places> places) {
  const size_t item = item_size(dtype);
  size_t bytes = 0;
  for (const Place& place : places->rows) {
    if (__builtin_add_overflow(bytes, place.extent->size * item, &bytes)) throw std::bad_alloc();
  }
  Buffer buffer = allocate_buffer(bytes);
  for (Place& place : places->rows) {
    place.data = std::exchange(buffer.data, buffer.data + place.extent->size * item);
  }
  Column column = view(dtype, std::move(places), std::move(buffer.owner));
  column.allocated_ = true;
  return column;
}

Column Column::view(DType dtype, int64_t rows, const Shape& shape, const void* data, Owner owner) {
  Column column;
  column.dtype_ = dtype;
  column.rows_ = rows;
  column.shape_ = shape;
  column.row_size_ = shape.size();
  column.stride_ = column.row_bytes();
  column.data_ = static_cast<const char*>(data);
  column.storage_ = std::move(owner);
  return column;
}

Column Column::view(DType dtype, std::vector<Cell> cells, Owner owner) {
  if (cells.empty()) return allocate(dtype, 0, {});
  if (cells.size() == 1) return view(dtype, 1, cells[0].shape, cells[0].data, std::move(owner));
  auto places = std::make_shared<Places>(cells.size());
  for (size_t row = 0; row < cells.size(); ++row) {
    places->rows[row] = {cells[row].data, places->extent_of(cells[row].shape)};
  }
  return view(dtype, std::move(places), std::move(owner));
}

Column Column::view(DType dtype, std::shared_ptr<const Places> places, Owner owner) {
  Column column;
  column.dtype_ = dtype;
  column.rows_ = std::ssize(places->rows);
  const Place* first = places->rows.data();
  column.cells_ = std::shared_ptr<const Place>(std::move(places), first);
  column.storage_ = std::move(owner);
  return column;
}

Column Column::of_object(std::shared_ptr<const Object> object) {
  Column column = allocate(DType::kVariant, 1, {});
  column.mutable_data<Handle>()->object = object.get();
  column.referents_ = std::move(object);
  return column;
}

std::vector<int64_t> Column::integers(int64_t row) const {
  switch (dtype_) {
    case DType::kInt8:
      return widen<int8_t>(*this, row);
    case DType::kInt16:
      return widen<int16_t>(*this, row);
    case DType::kInt32:
      return widen<int32_t>(*this, row);
    case DType::kInt64:
    case DType::kUInt64:
      return widen<int64_t>(*this, row);
    case DType::kBool:
    case DType::kUInt8:
      return widen<uint8_t>(*this, row);
    case DType::kUInt16:
      return widen<uint16_t>(*this, row);
    case DType::kUInt32:
      return widen<uint32_t>(*this, row);
    default:
      invalid("Expected integers, but found ", dtype_, ".");
  }
}

int64_t Column::integer(int64_t row) const {
  if (size(row) != 1) invalid("Expected one integer, but found the shape ", shape(row), ".");
  if (dtype_ == DType::kInt64) return *data<int64_t>(row);
  if (dtype_ == DType::kInt32) return *data<int32_t>(row);
  return integers(row).front();
}

Column Column::slice(int64_t first, int64_t count) const {
  Column result = *this;
  result.rows_ = count;
  if (!cells_) {
    result.data_ = data(first);
  } else if (count > 1) {
    result.cells_ = std::shared_ptr<const Place>(cells_, cells_.get() + first);
  } else {
    result =
        view(dtype_, count, shape(count == 1 ? first : 0), data(count == 1 ? first : 0), storage_);
    result.referents_ = referents_;
  }
  return result;
}

Column Column::repeated(int64_t count) const {
  Column result = slice(0, 1);
  result.rows_ = count;
  result.stride_ = 0;
  return result;
}

Column Column::reshaped(int64_t rows, const Shape& shape) const {
  const size_t bytes =
      cells_ ? data(rows_ - 1) + row_bytes(rows_ - 1) - data() : rows_ * row_bytes();
  if (!is_contiguous() || rows * shape.size() * item_size(dtype_) != bytes) {
    fail(Code::kInternal, "Cannot view ", rows_, " rows of ", shape_, " as ", rows, " of ", shape);
  }
  Column result = *this;
  result.data_ = data();
  result.cells_.reset();
  result.rows_ = rows;
  result.shape_ = shape;
  result.row_size_ = shape.size();
  result.stride_ = result.row_bytes();
  return result;
}

void Column::add_to(Footprint& footprint) const {
  footprint.add(storage_);
  footprint.add(referents_);
}

void Column::make_lasting() {
  storage_ = own_lasting(std::move(storage_));
  referents_ = own_lasting(std::move(referents_));
}

size_t value_bytes(const Column& column) {
  if (!column.has_cells() && !is_indirect(column.dtype())) {
    return column.rows() * column.row_bytes();
  }
  size_t bytes = 0;
  for (int64_t row = 0; row < column.rows(); ++row) bytes += value_bytes(column, row);
  return bytes;
}

size_t value_bytes(const Column& column, int64_t row) {
  size_t bytes = column.row_bytes(row);
  if (column.dtype() == DType::kString) {
    for (const std::string_view item : column.items<std::string_view>(row)) bytes += item.size();
  } else if (column.dtype() == DType::kVariant) {
    for (const Handle item : column.items<Handle>(row)) {
      bytes += item.object == nullptr ? 0 : item.object->held_value_bytes();
    }
  }
  return bytes;
}

}  // namespace feedline
