// Products of matrices, whose leading axes broadcast.
#include <algorithm>
#include <utility>

#include "ops/array/window.h"
#include "ops/math/arithmetic.h"
#include "ops/math/broadcast.h"
#include "ops/math/product_simd.h"
#include "ops/math/walk.h"
#include "ops/op.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace feedline {
namespace {

template <typename T>
void multiply(const T* a, const T* right, T* product, MatrixSizes sizes) {
  for (int64_t y = 0; y < sizes.height; ++y) {
    T* __restrict line = product + y * sizes.width;
    std::fill_n(line, sizes.width, T(0));
    const T* b = right;
    for (int64_t step = 0; step < sizes.depth; ++step, b += sizes.width) {
      const T factor = *a++;
      for (int64_t x = 0; x < sizes.width; ++x) line[x] = kAdd(line[x], kMultiply(factor, b[x]));
    }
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
  MatrixSizes sizes{a.shape()[a_rank - 2], a.shape()[a_rank - 1], b.shape()[b_rank - 1]};
  const Shape batch = broadcast_shapes(batch_of(a.shape()), batch_of(b.shape()));
  Shape shape = batch;
  shape.push_back(sizes.height);
  shape.push_back(sizes.width);
  Column product = Column::allocate(dtype, call.rows, shape);
  if (product.size() == 0) return {cast(product, call[0].dtype())};

  int64_t matrices = call.rows * batch.size();
  // With one right factor, the left ones are one tall matrix.
  if (b.is_constant() && batch_of(b.shape()).size() == 1 && a.is_packed()) {
    sizes.height *= std::exchange(matrices, 1);
  }
  Walk in_a = walk_matrices(a, batch);
  Walk in_b = walk_matrices(b, batch);
  const size_t size = item_size(dtype);
  const Buffer panels = allocate_buffer(is_floating(dtype) ? panel_bytes(sizes, size) : 0);
  for (int64_t at = 0; at < matrices; ++at) {
    visit_wide(dtype, [&]<typename T>(Type<T>) {
      const T* left = a.data<T>() + in_a.place() * sizes.height * sizes.depth;
      const T* right = b.data<T>() + in_b.place() * sizes.depth * sizes.width;
      T* to = product.mutable_data<T>() + at * sizes.height * sizes.width;
      if constexpr (std::is_floating_point_v<T>) {
        multiply_in_panels(left, right, to, sizes, reinterpret_cast<T*>(panels.data));
      } else {
        multiply(left, right, to, sizes);
      }
    });
    in_a.advance(1);
    in_b.advance(1);
  }
  return {cast(product, call[0].dtype())};
}

const Registration kMatmul("matmul", with_attrs(matmul), {Layout::kUniform});

}  // namespace
}  // namespace feedline
