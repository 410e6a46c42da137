// What the files of this folder share. Every function here needs the GIL, unless it says otherwise.
#pragma once

#include <pybind11/pybind11.h>

#include <cstdint>
#include <functional>

#include "base/error.h"
#include "ops/attr.h"
#include "tensor/block.h"

namespace feedline::bindings {

namespace py = pybind11;

// lifetime.cc

// Keeps `object` alive. The result may be dropped on any thread, without the GIL.
std::shared_ptr<void> hold(py::handle object);
inline py::handle held(const std::shared_ptr<void>& holder) {
  return static_cast<PyObject*>(holder.get());
}
// Lets go of the objects whose holders were dropped without the GIL.
void release_dropped();
// Runs `action` with the GIL, which the caller must not hold. Its exceptions become Errors.
void enter_python(const std::function<void()>& action);
// A call during which the interpreter may exit.
py::object call_function(py::handle function, const py::tuple& arguments);
// Takes a list of arrays and a key, and returns a list of arrays.
std::shared_ptr<const Callback> make_callback(py::handle function);
// Whether the interpreter has begun to exit. Needs no GIL.
bool is_exiting();

// values.cc

// One row, viewing a C-contiguous array: of numbers, or of bytes objects.
Column to_column(py::handle array);
Columns to_columns(py::handle arrays);

enum class Delivery : uint8_t {
  kArrays,      // Scalars too are arrays.
  kOperands,    // The same, but strings with an axis stay in the core, as `Strings`.
  kPlain,       // Scalars are numpy scalars and bytes.
  kSubclasses,  // Arrays and bytes of the classes that have `.numpy()`.
};
// Each column has one row. Memory that nothing else refers to is handed over; the rest is copied.
py::list to_arrays(Columns columns, Delivery delivery);
// The same for an element. Throws its error if it failed, or if a file that it came from has
// changed. The values are moved out of an element that `is_alone`.
py::list deliver(Ref& element, Delivery delivery);
// Whether it has a block to itself.
bool is_alone(const Ref& element);

Attr to_attr(py::handle value);

// Each of these adds its file's names to the module.
void bind_lifetime(py::module_& module);
void bind_values(py::module_& module);
void bind_pipeline(py::module_& module);
void bind_records(py::module_& module);
void bind_index(py::module_& module);
void bind_audit(py::module_& module);
void bind_stores(py::module_& module);
void bind_disk_cache(py::module_& module);  // After bind_stores, whose host it wraps.

}  // namespace feedline::bindings
