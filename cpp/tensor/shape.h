// The shape of one element's value. It never allocates.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "base/error.h"

namespace feedline {

class Shape {
 public:
  static constexpr int kMaxRank = 8;

  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : Shape(std::span(dims.begin(), dims.size())) {}
  explicit Shape(std::span<const int64_t> dims) {
    for (const int64_t dim : dims) push_back(dim);
  }

  int rank() const { return rank_; }
  int64_t operator[](int axis) const { return dims_[axis]; }
  int64_t& operator[](int axis) { return dims_[axis]; }
  const int64_t* begin() const { return dims_.data(); }
  const int64_t* end() const { return dims_.data() + rank_; }

  // The number of items. Throws if a size is negative or the product is beyond any memory.
  int64_t size() const {
    int64_t product = 1;
    for (const int64_t dim : *this) {
      if (dim < 0 || __builtin_mul_overflow(product, dim, &product)) refuse_size();
    }
    if (product > (int64_t{1} << 56)) refuse_size();
    return product;
  }

  void push_back(int64_t dim) {
    if (rank_ == kMaxRank) invalid("A tensor can have at most ", kMaxRank, " dimensions.");
    dims_[rank_++] = dim;
  }

  // The dimensions from `axis` on.
  Shape from(int axis) const { return Shape(std::span(begin() + axis, end())); }

  Shape with_leading(int64_t dim) const {
    Shape result{dim};
    for (const int64_t inner : *this) result.push_back(inner);
    return result;
  }

  bool operator==(const Shape& other) const {
    if (rank_ != other.rank_) return false;
    for (int axis = 0; axis < rank_; ++axis) {
      if (dims_[axis] != other.dims_[axis]) return false;
    }
    return true;
  }

  friend std::string to_string(const Shape& shape) {
    std::string text;
    for (const int64_t dim : shape) text += join_text(text.empty() ? "" : ", ", dim);
    return "[" + text + "]";
  }

 private:
  [[noreturn]] void refuse_size() const { invalid("No tensor can have the shape ", *this, "."); }

  int rank_ = 0;
  std::array<int64_t, kMaxRank> dims_{};
};

}  // namespace feedline
