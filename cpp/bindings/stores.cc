// The object store of the core: `feedline._storage.remote`, which is imported at the first URL.
#include <pybind11/stl.h>

#include "base/bytes.h"
#include "base/pool.h"
#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "record/object_store.h"

namespace feedline::bindings {
namespace {

// Python's end of a transfer.
struct TransferOrder {
  std::weak_ptr<Transfer> transfer;
};

void complete_order(const TransferOrder& order, const std::vector<py::bytes>& parts,
                    uint64_t object_size, int64_t tag) {
  const TransferPtr transfer = order.transfer.lock();
  if (!transfer) return;
  size_t size = 0;
  for (const py::bytes& part : parts) size += std::string_view(part).size();
  Buffer buffer = allocate_buffer(size);
  char* to = buffer.data;
  for (const py::bytes& part : parts) {
    const std::string_view bytes = part;
    copy_bytes(std::exchange(to, to + bytes.size()), bytes.data(), bytes.size());
  }
  transfer->complete({{{buffer.data, size}, std::move(buffer.owner)}, {object_size, tag}});
}

void fail_order(const TransferOrder& order, uint8_t code, const std::string& message) {
  if (const TransferPtr transfer = order.transfer.lock()) transfer->fail({Code{code}, message});
}

class PythonStore final : public ObjectStore {
 public:
  void start(std::span<const TransferPtr> transfers) const override {
    enter_python([transfers] {
      py::list orders;
      for (const TransferPtr& transfer : transfers) {
        const auto& [path, range, version] = transfer->request();
        py::object expected = py::none();
        if (version) expected = py::make_tuple(version->size, version->modified);
        orders.append(py::make_tuple(TransferOrder{transfer}, py::bytes(path), range.offset,
                                     range.size, expected));
      }
      call_service("start", py::make_tuple(orders));
    });
  }

  void write(const std::string& path, std::string_view bytes) const override {
    enter_python([&] { call_service("write", py::make_tuple(py::bytes(path), py::bytes(bytes))); });
  }

 private:
  static void call_service(const char* name, const py::tuple& arguments) {
    PyObject* module = nullptr;
    outlasting_exit(
        [&module] { module = PyImport_ImportModule("feedline._storage.remote.service"); });
    if (module == nullptr) throw py::error_already_set();
    call_function(py::reinterpret_steal<py::object>(module).attr(name), arguments);
  }
};

}  // namespace

void bind_stores(py::module_& module) {
  // Never destroyed, because pool threads may still run while the process exits.
  set_object_store(new PythonStore);
  py::class_<TransferOrder>(module, "Order")
      .def("is_dropped", [](const TransferOrder& order) { return order.transfer.expired(); })
      .def("complete", complete_order)
      .def("fail", fail_order);
}

}  // namespace feedline::bindings
