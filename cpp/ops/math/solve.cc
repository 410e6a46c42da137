// Linear systems and determinants, for the small matrices that describe warps and poses.
#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "ops/axes.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

void subtract_multiple(double* __restrict from, const double* line, double times, int64_t count) {
  for (int64_t x = 0; x < count; ++x) from[x] -= times * line[x];
}

// Gaussian elimination with row exchanges, of `matrix` and of the `width` columns beside it.
// Those become the solution. Returns the determinant, or nothing if the matrix is singular.
std::optional<double> eliminate(double* matrix, int64_t size, double* beside, int64_t width) {
  const auto subtract = vectorised<&subtract_multiple>();
  double determinant = 1;
  for (int64_t step = 0; step < size; ++step) {
    int64_t best = step;
    for (int64_t y = step + 1; y < size; ++y) {
      if (std::abs(matrix[y * size + step]) > std::abs(matrix[best * size + step])) best = y;
    }
    double* line = matrix + step * size;
    double* right = beside + step * width;
    if (best != step) {
      std::swap_ranges(line, line + size, matrix + best * size);
      std::swap_ranges(right, right + width, beside + best * width);
      determinant = -determinant;
    }
    const double pivot = line[step];
    if (pivot == 0) return std::nullopt;
    determinant *= pivot;
    for (int64_t y = step + 1; y < size; ++y) {
      const double times = matrix[y * size + step] / pivot;
      subtract(matrix + y * size + step, line + step, times, size - step);
      subtract(beside + y * width, right, times, width);
    }
  }
  for (int64_t step = size - 1; step >= 0; --step) {
    double* right = beside + step * width;
    for (int64_t x = 0; x < width; ++x) right[x] /= matrix[step * size + step];
    for (int64_t y = 0; y < step; ++y)
      subtract(beside + y * width, right, matrix[y * size + step], width);
  }
  return determinant;
}

int64_t side_of(const Column& matrices) {
  require_dtype(matrices, DType::kFloat64);
  const Shape& shape = matrices.shape();
  if (shape.rank() < 2 || shape[shape.rank() - 1] != shape[shape.rank() - 2]) {
    invalid("Expected square matrices, but the shape is ", shape, ".");
  }
  return shape[shape.rank() - 1];
}

Columns solve(const Call& call) {
  const int64_t size = side_of(call[0]);
  const Shape& shape = call[1].shape();
  const int rank = call[0].shape().rank();
  require_dtype(call[1], DType::kFloat64);
  if (shape.rank() != rank ||
      !std::equal(shape.begin(), shape.end() - 1, call[0].shape().begin())) {
    invalid("Cannot solve matrices of shape ", call[0].shape(), " for the shape ", shape, ".");
  }
  const int64_t width = shape[rank - 1];
  Column solutions = Column::allocate(DType::kFloat64, call.rows, shape);
  if (solutions.size() == 0) return {solutions};
  std::copy_n(call[1].data<double>(), call.rows * shape.size(), solutions.mutable_data<double>());
  std::vector<double> matrix(size * size);
  for (int64_t at = 0; at < call.rows * span_of(shape, 0, rank - 2); ++at) {
    std::copy_n(call[0].data<double>() + at * matrix.size(), matrix.size(), matrix.begin());
    if (!eliminate(matrix.data(), size, solutions.mutable_data<double>() + at * size * width,
                   width)) {
      invalid("The matrix is not invertible.");
    }
  }
  return {solutions};
}

Columns determinants(const Call& call) {
  const int64_t size = side_of(call[0]);
  const int rank = call[0].shape().rank();
  Column result =
      Column::allocate(DType::kFloat64, call.rows, spliced(call[0].shape(), rank - 2, rank, {}));
  std::vector<double> matrix(result.size() == 0 ? 0 : size * size);
  for (int64_t at = 0; at < call.rows * result.size(); ++at) {
    std::copy_n(call[0].data<double>() + at * matrix.size(), matrix.size(), matrix.begin());
    result.mutable_data<double>()[at] = eliminate(matrix.data(), size, nullptr, 0).value_or(0);
  }
  return {result};
}

const Registration kSolve("solve", stateless(solve));
const Registration kDeterminant("determinant", stateless(determinants));

}  // namespace
}  // namespace feedline
