// Files for `feedline._storage`. Its `remote` package is the core's host, and is imported on
// demand.
#include <pybind11/stl.h>

#include "base/bytes.h"
#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "record/atomic_file.h"
#include "record/file_host.h"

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

class PythonHost final : public FileHost {
 public:
  void start(std::span<const TransferPtr> transfers) const override {
    enter_python([transfers] {
      py::list orders;
      for (const TransferPtr& transfer : transfers) {
        const auto& [path, range, version, access, again] = transfer->request();
        py::object expected = py::none();
        if (version) expected = py::make_tuple(version->size, version->modified);
        orders.append(py::make_tuple(TransferOrder{transfer}, py::bytes(path), access, range.offset,
                                     range.size, expected));
      }
      call_service("start", py::make_tuple(orders));
    });
  }

  void write(const std::string& path, const std::string& access,
             std::string_view bytes) const override {
    enter_python(
        [&] { call_service("write", py::make_tuple(py::bytes(path), access, py::bytes(bytes))); });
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
  set_file_host(new PythonHost);
  py::class_<TransferOrder>(module, "Order")
      .def("is_dropped", [](const TransferOrder& order) { return order.transfer.expired(); })
      .def("complete", complete_order)
      .def("fail", fail_order);
  py::class_<AtomicFile>(module, "AtomicFile")
      .def(py::init<std::string>(), py::call_guard<WithoutGil>())
      .def("draft", [](const AtomicFile& file) { return py::bytes(file.draft()); })
      .def("commit", &AtomicFile::commit, py::call_guard<WithoutGil>())
      .def("discard", &AtomicFile::discard);
  module.def("is_hosted", is_hosted);
}

}  // namespace feedline::bindings
