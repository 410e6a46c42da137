// Fourier and cosine transforms of the last axes, by pocketfft.
#define POCKETFFT_NO_MULTITHREADING  // The pool spreads the rows over the cores.
#include <pocketfft.hpp>

#include "ops/axes.h"
#include "tensor/dispatch.h"

namespace feedline {
namespace {

// A packed column as pocketfft sees it: one axis for all the signals, and then their own axes.
struct Signals {
  Signals(const Column& column, int rank) : sizes(rank + 1), strides(rank + 1) {
    const Shape& shape = column.shape();
    const int first = shape.rank() - rank;
    auto stride = static_cast<ptrdiff_t>(item_size(column.dtype()));
    for (int axis = rank; axis >= 0; --axis) {
      sizes[axis] = axis > 0 ? shape[first + axis - 1] : column.rows() * span_of(shape, 0, first);
      strides[axis] = stride;
      stride *= static_cast<ptrdiff_t>(sizes[axis]);
    }
    for (int axis = 1; axis <= rank; ++axis) axes.push_back(axis);
  }

  // What an inverse transform divides by.
  template <typename T>
  T reciprocal_size() const {
    double size = 1;
    for (const size_t axis : axes) size *= static_cast<double>(sizes[axis]);
    return static_cast<T>(1 / size);
  }

  pocketfft::shape_t sizes;
  pocketfft::stride_t strides;
  pocketfft::shape_t axes;
};

// Fills `result` from `input`, with `transform(Type<float or double>, result, from, to)`.
template <typename Transform>
Columns transformed(const Column& input, int rank, Column result, const Transform& transform) {
  if (result.size() == 0) return {result};
  const Signals from(input, rank);
  const Signals to(result, rank);
  const bool is_single = input.dtype() == DType::kFloat32 || input.dtype() == DType::kComplex64;
  is_single ? transform(Type<float>(), result, from, to)
            : transform(Type<double>(), result, from, to);
  return {result};
}

// Checks the input, and returns whether it has the first of the two dtypes.
bool check_signal(const Column& input, int rank, DType single, DType twice) {
  if (input.dtype() != twice) require_dtype(input, single);
  if (input.shape().rank() < rank) {
    invalid("The transform needs ", rank, " axes or more, but the shape is ", input.shape(), ".");
  }
  return input.dtype() == single;
}

Columns complex_transform(const Call& call, const Attr& attrs) {
  const auto rank = static_cast<int>(attrs["rank"].integer());
  const bool inverse = attrs["inverse"].flag();
  const Column& input = call[0];
  check_signal(input, rank, DType::kComplex64, DType::kComplex128);
  return transformed(
      input, rank, Column::allocate(input.dtype(), call.rows, input.shape()),
      [&]<typename T>(Type<T>, Column& result, const Signals& from, const Signals& to) {
        pocketfft::c2c(from.sizes, from.strides, to.strides, from.axes, !inverse,
                       input.data<std::complex<T>>(), result.mutable_data<std::complex<T>>(),
                       inverse ? from.reciprocal_size<T>() : 1);
      });
}

// The spectrum of a real signal is symmetric, so only this much of it is kept.
int64_t unique_bins(int64_t length) { return length == 0 ? 0 : length / 2 + 1; }

Columns real_transform(const Call& call, const Attr& attrs) {
  const auto rank = static_cast<int>(attrs["rank"].integer());
  const Column& input = call[0];
  const bool single = check_signal(input, rank, DType::kFloat32, DType::kFloat64);
  Shape shape = input.shape();
  shape[shape.rank() - 1] = unique_bins(shape[shape.rank() - 1]);
  const DType dtype = single ? DType::kComplex64 : DType::kComplex128;
  return transformed(
      input, rank, Column::allocate(dtype, call.rows, shape),
      [&]<typename T>(Type<T>, Column& result, const Signals& from, const Signals& to) {
        pocketfft::r2c(from.sizes, from.strides, to.strides, from.axes, true, input.data<T>(),
                       result.mutable_data<std::complex<T>>(), T(1));
      });
}

// The second input is the length of the result's last axis.
Columns inverse_real_transform(const Call& call, const Attr& attrs) {
  const auto rank = static_cast<int>(attrs["rank"].integer());
  const Column& input = call[0];
  const bool single = check_signal(input, rank, DType::kComplex64, DType::kComplex128);
  Shape shape = input.shape();
  const int64_t length = call[1].integer();
  if (length != 0 && shape[shape.rank() - 1] != unique_bins(length)) {
    invalid("A spectrum of shape ", input.shape(), " does not give ", length, " samples.");
  }
  shape[shape.rank() - 1] = length;
  const DType dtype = single ? DType::kFloat32 : DType::kFloat64;
  return transformed(
      input, rank, Column::allocate(dtype, call.rows, shape),
      [&]<typename T>(Type<T>, Column& result, const Signals& from, const Signals& to) {
        pocketfft::c2r(to.sizes, from.strides, to.strides, to.axes, false,
                       input.data<std::complex<T>>(), result.mutable_data<T>(),
                       to.reciprocal_size<T>());
      });
}

Columns cosine_transform(const Call& call, const Attr& attrs) {
  const auto type = static_cast<int>(attrs["type"].integer());
  const bool orthonormal = attrs["orthonormal"].flag();
  const Column& input = call[0];
  check_signal(input, 1, DType::kFloat32, DType::kFloat64);
  const int64_t length = input.shape()[input.shape().rank() - 1];
  if (type == 1 && length < 2) invalid("A DCT of type 1 needs two samples, not ", length, ".");
  const double scale = orthonormal ? 1 / std::sqrt(2.0 * static_cast<double>(length)) : 1;
  return transformed(
      input, 1, Column::allocate(input.dtype(), call.rows, input.shape()),
      [&]<typename T>(Type<T>, Column& result, const Signals& from, const Signals& to) {
        pocketfft::dct(from.sizes, from.strides, to.strides, from.axes, type, input.data<T>(),
                       result.mutable_data<T>(), static_cast<T>(scale), orthonormal);
      });
}

const Registration kFft("fft", with_attrs(complex_transform), {Layout::kPacked}, kHeavy);
const Registration kRealFft("rfft", with_attrs(real_transform), {Layout::kPacked}, kHeavy);
const Registration kInverseRealFft("irfft", with_attrs(inverse_real_transform),
                                   {Layout::kPacked, Layout::kShared}, kHeavy);
const Registration kDct("dct", with_attrs(cosine_transform), {Layout::kPacked}, kHeavy);

}  // namespace
}  // namespace feedline
