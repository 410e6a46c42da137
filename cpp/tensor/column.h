// One component of several elements: a tensor for each row.
//
// A column is a cheap view that keeps its values alive. Copies share those values, so only the
// code that allocated a column writes to it, and after that any thread may read it. A lone tensor
// is a column of one row.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "tensor/dtype.h"
#include "tensor/shape.h"

namespace feedline {

class Column {
 public:
  // One row of a column whose rows lie apart or differ in shape.
  struct Cell {
    const char* data;
    Shape shape;
  };

  Column() = default;

  // Uninitialised rows of one shape.
  static Column allocate(DType dtype, int64_t rows, const Shape& shape);
  // Uninitialised rows of the given shapes, one after another in a single buffer.
  static Column allocate(DType dtype, std::span<const Shape> shapes);
  // The same, where each row is `lengths[row]` pieces of one shape.
  static Column allocate_ragged(DType dtype, std::span<const int64_t> lengths, const Shape& piece);
  // Packed rows in memory that is not ours to hand out: delivery copies them.
  static Column view(DType dtype, int64_t rows, const Shape& shape, const void* data, Owner owner);
  static Column view(DType dtype, std::vector<Cell> cells, Owner owner);
  static Column of_object(std::shared_ptr<const Object> object);

  DType dtype() const { return dtype_; }
  int64_t rows() const { return rows_; }
  const Shape& shape(int64_t row = 0) const {
    return cells_ ? cells_.get()[row].extent->shape : shape_;
  }
  // The number of items in a row.
  int64_t size(int64_t row = 0) const {
    return cells_ ? cells_.get()[row].extent->size : row_size_;
  }
  size_t row_bytes(int64_t row = 0) const { return size(row) * item_size(dtype_); }

  // Rows of one shape, one after another: data() then holds them all.
  bool is_packed() const { return !cells_ && (rows_ <= 1 || stride_ == row_bytes()); }
  // Rows of any shapes, one after another.
  bool is_contiguous() const { return cells_ ? allocated_ : is_packed(); }
  // Every row is the same memory.
  bool is_constant() const { return !cells_ && (rows_ <= 1 || stride_ == 0); }
  bool has_cells() const { return cells_ != nullptr; }

  template <typename T = char>
  const T* data(int64_t row = 0) const {
    return reinterpret_cast<const T*>(cells_ ? cells_.get()[row].data : data_ + row * stride_);
  }
  template <typename T = char>
  T* mutable_data(int64_t row = 0) {
    return const_cast<T*>(data<T>(row));
  }
  // The items of one row.
  template <typename T>
  std::span<const T> items(int64_t row = 0) const {
    return {data<T>(row), static_cast<size_t>(size(row))};
  }
  // One row of any integer dtype, widened. For sizes, axes and other small parameters.
  std::vector<int64_t> integers(int64_t row = 0) const;
  // The same, for a row that must hold one value.
  int64_t integer(int64_t row = 0) const;

  Column slice(int64_t first, int64_t count) const;
  // The first row, `count` times, without a copy.
  Column repeated(int64_t count) const;
  // The same items of a contiguous column, divided anew into rows.
  Column reshaped(int64_t rows, const Shape& shape) const;

  const Owner& storage() const { return storage_; }
  // Whether the first row may be given away: we allocated it, nothing else refers to it, and it
  // keeps little other memory alive.
  bool is_sole_owner() const {
    if (!allocated_ || storage_.use_count() != 1) return false;
    const size_t bytes = storage_->own_bytes();
    return row_bytes() <= bytes && bytes <= 2 * row_bytes() + 4 * kAlignment;
  }

  // What keeps alive the memory that string and variant items point to.
  const Owner& referents() const { return referents_; }
  void set_referents(Owner owner) { referents_ = std::move(owner); }

  // Adds all the memory that the column keeps alive.
  void add_to(Footprint& footprint) const;
  // Says that the values last as long as their pipeline anyway, so that no footprint counts them.
  void make_lasting();

 private:
  // A shape is large, and a column has few different ones, so its rows share them.
  struct Extent {
    explicit Extent(const Shape& of) : shape(of), size(of.size()) {}

    Shape shape;
    int64_t size;
  };
  struct Place {
    const char* data;
    const Extent* extent;
  };
  struct Places;

  static Column view(DType dtype, std::shared_ptr<const Places> places, Owner owner);
  // Gives the places their memory.
  static Column allocate(DType dtype, std::shared_ptr<Places> places);

  DType dtype_ = DType::kBool;
  bool allocated_ = false;
  int64_t rows_ = 0;
  const char* data_ = nullptr;
  size_t stride_ = 0;
  int64_t row_size_ = 0;
  std::shared_ptr<const Place> cells_;
  Shape shape_;
  Owner storage_;
  Owner referents_;
};

using Columns = std::vector<Column>;

// The number of bytes that a column's values take, with those of its strings and objects.
size_t value_bytes(const Column& column);
size_t value_bytes(const Column& column, int64_t row);

}  // namespace feedline
