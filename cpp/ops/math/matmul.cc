// Products of matrices, whose leading axes broadcast.
#include <algorithm>
#include <cstring>
#include <utility>

#include "ops/array/window.h"
#include "ops/math/arithmetic.h"
#include "ops/math/broadcast.h"
#include "ops/math/walk.h"
#include "ops/op.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

struct Sizes {
  int64_t height;
  int64_t depth;
  int64_t width;
};

template <typename T>
void multiply(const void* left, const void* right, void* product, Sizes sizes) {
  const auto* a = static_cast<const T*>(left);
  for (int64_t y = 0; y < sizes.height; ++y) {
    T* __restrict line = static_cast<T*>(product) + y * sizes.width;
    std::fill_n(line, sizes.width, T(0));
    const auto* b = static_cast<const T*>(right);
    for (int64_t step = 0; step < sizes.depth; ++step, b += sizes.width) {
      const T factor = *a++;
      for (int64_t x = 0; x < sizes.width; ++x) line[x] = kAdd(line[x], kMultiply(factor, b[x]));
    }
  }
}

using FourFloats [[gnu::vector_size(16)]] = float;
using EightFloats [[gnu::vector_size(32)]] = float;

// Computes kHeight lines of kVectors vectors, whose sums stay in registers. Each item is
// added up in the same order as in `multiply`, so the shape of a tile does not change it.
template <int kHeight, int kVectors, typename Vector>
void multiply_tile(const float* a, const float* b, float* product, Sizes sizes) {
  constexpr size_t kLanes = sizeof(Vector) / 4;
  Vector sums[kHeight][kVectors] = {};
  for (int64_t step = 0; step < sizes.depth; ++step, b += sizes.width) {
    for (int64_t x = 0; x < kVectors; ++x) {
      Vector items;
      std::memcpy(&items, b + x * kLanes, sizeof items);
      for (int y = 0; y < kHeight; ++y) sums[y][x] += a[y * sizes.depth + step] * items;
    }
  }
  for (int y = 0; y < kHeight; ++y) std::memcpy(product + y * sizes.width, sums[y], sizeof sums[y]);
}

template <int kHeight>
void multiply_lines(const float* a, const float* b, float* product, Sizes sizes) {
  int64_t x = 0;
  for (; x + 16 <= sizes.width; x += 16)
    multiply_tile<kHeight, 2, EightFloats>(a, b + x, product + x, sizes);
  for (; x + 4 <= sizes.width; x += 4)
    multiply_tile<kHeight, 1, FourFloats>(a, b + x, product + x, sizes);
  for (; x < sizes.width; ++x) multiply_tile<kHeight, 1, float>(a, b + x, product + x, sizes);
}

// Spectrograms and filters make these products large.
void multiply_floats(const void* left, const void* right, void* result, Sizes sizes) {
  const auto* a = static_cast<const float*>(left);
  const auto* b = static_cast<const float*>(right);
  auto* product = static_cast<float*>(result);
  int64_t y = 0;
  for (; y + 4 <= sizes.height; y += 4) {
    multiply_lines<4>(a + y * sizes.depth, b, product + y * sizes.width, sizes);
  }
  for (; y < sizes.height; ++y) {
    multiply_lines<1>(a + y * sizes.depth, b, product + y * sizes.width, sizes);
  }
}

Shape batch_of(const Shape& shape) { return Shape(std::span(shape.begin(), shape.end() - 2)); }

// Finds the matrix of one factor for each matrix of the product.
Walk walk_matrices(const Column& factor, const Shape& batch) {
  Walk walk;
  walk.add_broadcast_axes(batch_of(factor.shape()), batch);
  walk.add_axis(factor.rows(), factor.is_constant());
  return walk;
}

// In the wide dtype, and with its last two axes swapped if it is `transposed`.
Column prepared(const Column& factor, bool transposed) {
  Shape shape = factor.shape();
  if (shape.rank() < 2) invalid("matmul needs matrices, not the shape ", shape, ".");
  const int64_t rows = factor.is_constant() ? 1 : factor.rows();
  Column result = cast(factor.slice(0, rows), wide_dtype(factor.dtype()));
  if (transposed) {
    const int64_t height = shape[shape.rank() - 2];
    const int64_t width = shape[shape.rank() - 1];
    std::swap(shape[shape.rank() - 2], shape[shape.rank() - 1]);
    const Column source = std::exchange(result, Column::allocate(result.dtype(), rows, shape));
    Window window;
    window.add_axis(width, 1);
    window.add_axis(height, width);
    const int64_t matrices = rows * batch_of(shape).size();
    if (matrices > 0)
      window.copy(source.data(), result.mutable_data(), item_size(source.dtype()), matrices,
                  height * width);
  }
  return factor.is_constant() ? result.repeated(factor.rows()) : result;
}

Columns matmul(const Call& call, const Attr& attrs) {
  const Attr::List& transposed = attrs["transposed"].list();
  const Column a = prepared(call[0], transposed.at(0).flag());
  const Column b = prepared(call[1], transposed.at(1).flag());
  const DType dtype = a.dtype();
  if (b.dtype() != dtype) invalid("matmul needs one dtype, not ", dtype, " and ", b.dtype(), ".");
  const int a_rank = a.shape().rank();
  const int b_rank = b.shape().rank();
  if (a.shape()[a_rank - 1] != b.shape()[b_rank - 2]) {
    invalid("Cannot multiply matrices of shapes ", a.shape(), " and ", b.shape(), ".");
  }
  const Sizes sizes{a.shape()[a_rank - 2], a.shape()[a_rank - 1], b.shape()[b_rank - 1]};
  const Shape batch = broadcast_shapes(batch_of(a.shape()), batch_of(b.shape()));
  Shape shape = batch;
  shape.push_back(sizes.height);
  shape.push_back(sizes.width);
  Column product = Column::allocate(dtype, call.rows, shape);
  if (product.size() == 0) return {cast(product, call[0].dtype())};

  const auto loop = dtype == DType::kFloat32
                        ? vectorised<&multiply_floats>()
                        : visit_wide(dtype, []<typename T>(Type<T>) { return &multiply<T>; });
  Walk in_a = walk_matrices(a, batch);
  Walk in_b = walk_matrices(b, batch);
  const size_t size = item_size(dtype);
  for (int64_t at = 0; at < call.rows * batch.size(); ++at) {
    loop(a.data() + in_a.place() * sizes.height * sizes.depth * size,
         b.data() + in_b.place() * sizes.depth * sizes.width * size,
         product.mutable_data() + at * sizes.height * sizes.width * size, sizes);
    in_a.advance(1);
    in_b.advance(1);
  }
  return {cast(product, call[0].dtype())};
}

const Registration kMatmul("matmul", with_attrs(matmul), {Layout::kUniform});

}  // namespace
}  // namespace feedline
