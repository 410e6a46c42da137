// Between numpy arrays and columns, and from Python's containers to attributes.
#include <array>

#include "base/bytes.h"
#include "bindings/bindings.h"
#include "bindings/numpy_api.h"
#include "tensor/origins.h"
#include "tensor/rows.h"

namespace feedline::bindings {
namespace {

// Set once, at import, and never released.
py::handle array_subclass;
py::handle bytes_subclass;

// A variant value in Python's hands.
struct Opaque {
  Column value;
};

// Strings that Python holds without a `bytes` object for each, which costs more than most kernels.
struct Strings : Opaque {};

py::handle numpy_dtype(DType dtype) {
  static std::array<py::handle, static_cast<size_t>(DType::kString) + 1> known;
  py::handle& found = known.at(static_cast<size_t>(dtype));
  if (!found) {
    if (dtype == DType::kBFloat16) py::module_::import("ml_dtypes");
    found = py::dtype(dtype == DType::kString ? "O" : to_string(dtype)).release();
  }
  return found;
}

DType dtype_of(const py::array& array) {
  const py::dtype found = array.dtype();
  // By its kind, since an array that was pickled has a dtype object of its own.
  if (found.kind() == 'O') return DType::kString;
  for (auto code = static_cast<int>(DType::kString); code >= 0; --code) {
    const auto dtype = static_cast<DType>(code);
    if (dtype != DType::kBFloat16 && numpy_dtype(dtype).is(found)) return dtype;
  }
  if (!found.attr("isnative").cast<bool>()) invalid("An array is not in the machine's byte order.");
  return dtype_named(found.attr("name").cast<std::string>());
}

Column string_column(const py::array& array, const Shape& shape) {
  Column column = Column::allocate(DType::kString, 1, shape);
  auto* strings = column.mutable_data<std::string_view>();
  const auto* items = static_cast<PyObject* const*>(array.data());
  // The array's owner may replace its items while we read them, so the items are what is held.
  const py::tuple kept(array.size());
  for (py::ssize_t index = 0; index < array.size(); ++index) {
    PyObject* item = items[index];
    if (item == nullptr || !PyBytes_Check(item)) invalid("A string tensor must hold only bytes.");
    strings[index] = {PyBytes_AS_STRING(item), static_cast<size_t>(PyBytes_GET_SIZE(item))};
    PyTuple_SET_ITEM(kept.ptr(), index, Py_NewRef(item));
  }
  column.set_referents(own_foreign(hold(kept), value_bytes(column)));
  return column;
}

py::object checked(PyObject* made) {
  if (made == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(made);
}

// With null `data`, numpy allocates.
py::object new_array(const Column& column, void* data, Delivery delivery) {
  const py::handle type = delivery == Delivery::kSubclasses ? array_subclass : py::handle();
  return checked(numpy::new_array(type, numpy_dtype(column.dtype()), column.shape(), data));
}

py::object string_array(const Column& column, Delivery delivery) {
  const auto strings = column.items<std::string_view>();
  if (delivery == Delivery::kOperands) {
    // A copy, so that a few short strings do not keep alive all that they were cut from.
    if (column.shape().rank() > 0) return py::cast(Strings{{deep_copy(column)}});
  } else if (column.shape().rank() == 0 && delivery != Delivery::kArrays) {
    const py::bytes value(strings[0]);
    return delivery == Delivery::kPlain ? py::object(value) : bytes_subclass(value);
  }
  py::object array = new_array(column, nullptr, delivery);
  auto* items = static_cast<PyObject**>(py::reinterpret_borrow<py::array>(array).mutable_data());
  for (const std::string_view string : strings) {
    Py_XDECREF(std::exchange(*items++, py::bytes(string).release().ptr()));
  }
  return array;
}

py::object number_array(const Column& column, Delivery delivery) {
  auto* data = const_cast<char*>(column.data());
  if (column.shape().rank() == 0 && delivery == Delivery::kPlain) {
    return checked(numpy::new_scalar(numpy_dtype(column.dtype()), data));
  }
  auto owner = std::make_unique<Owner>();
  if (column.is_sole_owner() && reinterpret_cast<uintptr_t>(data) % kAlignment == 0) {
    *owner = column.storage();
  } else {
    Buffer copy = allocate_buffer(column.row_bytes());
    copy_bytes(copy.data, data, column.row_bytes());
    data = copy.data;
    *owner = std::move(copy.owner);
  }
  py::object array = new_array(column, data, delivery);
  py::object capsule = checked(PyCapsule_New(owner.get(), nullptr, [](PyObject* freed) {
    delete static_cast<Owner*>(PyCapsule_GetPointer(freed, nullptr));
  }));
  static_cast<void>(owner.release());
  numpy::set_owner(array, std::move(capsule));
  return array;
}

py::list move_to_arrays(std::span<Column> columns, Delivery delivery) {
  py::list arrays(columns.size());
  for (size_t index = 0; index < columns.size(); ++index) {
    if (index + 4 < columns.size()) __builtin_prefetch(columns[index + 4].storage().get());
    Column column = std::move(columns[index]);
    py::object array = column.dtype() == DType::kVariant  ? py::cast(Opaque{std::move(column)})
                       : column.dtype() == DType::kString ? string_array(column, delivery)
                                                          : number_array(column, delivery);
    PyList_SET_ITEM(arrays.ptr(), index, array.release().ptr());
  }
  return arrays;
}

}  // namespace

Column to_column(py::handle value) {
  release_dropped();  // Or the arguments of earlier calls would pile up.
  if (!py::isinstance<py::array>(value)) return value.cast<const Opaque&>().value;
  const auto array = py::reinterpret_borrow<py::array>(value);
  if (!numpy::is_contiguous_and_aligned(array)) return to_column(array.attr("copy")());
  Shape shape;
  for (py::ssize_t axis = 0; axis < array.ndim(); ++axis) shape.push_back(array.shape(axis));
  const DType dtype = dtype_of(array);
  if (dtype == DType::kString) return string_column(array, shape);
  return Column::view(dtype, 1, shape, array.data(), own_foreign(hold(array), array.nbytes()));
}

Columns to_columns(py::handle arrays) {
  Columns columns;
  for (const py::handle array : arrays) columns.push_back(to_column(array));
  return columns;
}

py::list to_arrays(Columns columns, Delivery delivery) { return move_to_arrays(columns, delivery); }

bool is_alone(const Ref& element) {
  return element.block().rows == 1 && !element.failed() && element.references() == 1;
}

py::list deliver(Ref& element, Delivery delivery) {
  const Block& block = element.block();
  py::list arrays = is_alone(element)
                        ? move_to_arrays(const_cast<Columns&>(block.columns), delivery)
                        : to_arrays(element.share().take(), delivery);
  if (std::optional<Error> error = changed_origin(block.origins, element.row()))
    throw std::move(*error);
  return arrays;
}

Attr to_attr(py::handle value) {
  PyObject* object = value.ptr();
  if (value.is_none()) return {};
  if (PyLong_Check(object)) return Attr(value.cast<int64_t>());
  if (PyFloat_Check(object)) return Attr(value.cast<double>());
  if (PyBytes_Check(object) || PyUnicode_Check(object)) return Attr(value.cast<std::string>());
  if (PyList_Check(object) || PyTuple_Check(object)) {
    Attr::List items;
    for (const py::handle item : value) items.push_back(to_attr(item));
    return Attr(std::move(items));
  }
  if (PyDict_Check(object)) {
    Attr::Dict entries;
    for (const auto& [key, item] : py::reinterpret_borrow<py::dict>(value)) {
      entries.emplace_back(key.cast<std::string>(), to_attr(item));
    }
    return Attr(std::move(entries));
  }
  if (py::isinstance<py::array>(value) || py::isinstance<Opaque>(value))
    return Attr(to_column(value));
  if (py::isinstance<Attr::Parameter>(value)) return Attr(value.cast<Attr::Parameter>());
  if (py::isinstance<Object>(value)) return Attr(value.cast<std::shared_ptr<Object>>());
  if (PyCallable_Check(object) != 0) return Attr(make_callback(value));
  throw py::type_error("Not an attribute: " + py::repr(value).cast<std::string>());
}

void bind_values(py::module_& module) {
  const py::class_<Opaque> opaque(module, "Opaque");
  py::class_<Strings, Opaque>(module, "Strings")
      .def_property_readonly("shape",
                             [](const Strings& strings) {
                               py::list sizes;
                               for (const int64_t size : strings.value.shape()) sizes.append(size);
                               return py::tuple(sizes);
                             })
      .def("array",
           [](const Strings& strings) { return string_array(strings.value, Delivery::kArrays); });
  const py::class_<Object, std::shared_ptr<Object>> object(module, "Object");
  py::class_<Attr::Parameter>(module, "Parameter").def(py::init<size_t>());
  module.def("set_delivered_classes", [](py::type array_class, py::type bytes_class) {
    array_subclass = array_class.release();
    bytes_subclass = bytes_class.release();
  });
}

}  // namespace feedline::bindings
