// The only use of pybind11's private table of numpy's C functions. Its public `py::array` cannot
// make a subclass or a scalar, and allocates twice more for each array.
// tests/core/test_numpy_api.py fails if one of these changes its meaning.
#pragma once

#include <pybind11/numpy.h>

#include "tensor/shape.h"

namespace feedline::bindings::numpy {

namespace py = pybind11;
using Api = py::detail::npy_api;

// A new reference, or null with an exception set. A null `type` stands for `numpy.ndarray`. With
// null `data`, numpy allocates.
inline PyObject* new_array(py::handle type, py::handle dtype, const Shape& shape, void* data) {
  const Api& api = Api::get();
  return api.PyArray_NewFromDescr_(
      type ? reinterpret_cast<PyTypeObject*>(type.ptr()) : api.PyArray_Type_, dtype.inc_ref().ptr(),
      shape.rank(), reinterpret_cast<const Py_intptr_t*>(shape.begin()), nullptr, data,
      data == nullptr ? 0 : Api::NPY_ARRAY_WRITEABLE_, nullptr);
}

// The same for a scalar, which copies its value.
inline PyObject* new_scalar(py::handle dtype, void* data) {
  return Api::get().PyArray_Scalar_(data, dtype.ptr(), nullptr);
}

// The array then keeps `owner` alive.
inline void set_owner(py::handle array, py::object owner) {
  Api::get().PyArray_SetBaseObject_(array.ptr(), owner.release().ptr());
}

inline bool is_contiguous_and_aligned(const py::array& array) {
  constexpr int kBoth = Api::NPY_ARRAY_C_CONTIGUOUS_ | Api::NPY_ARRAY_ALIGNED_;
  return (array.flags() & kBoth) == kBoth;
}

}  // namespace feedline::bindings::numpy
