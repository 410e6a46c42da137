// Files for `feedline._storage`. Its `remote` package is the core's host, and is imported on
// demand.
#include <pybind11/native_enum.h>
#include <pybind11/stl.h>

#include <condition_variable>
#include <thread>

#include "base/bytes.h"
#include "base/fork.h"
#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "http/direct_reads.h"
#include "record/atomic_file.h"
#include "record/file_host.h"
#include "record/version_tag.h"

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

void call_service(const char* name, const py::tuple& arguments) {
  PyObject* module = nullptr;
  outlasting_exit(
      [&module] { module = PyImport_ImportModule("feedline._storage.remote.service"); });
  if (module == nullptr) throw py::error_already_set();
  call_function(py::reinterpret_steal<py::object>(module).attr(name), arguments);
}

struct PythonRoute : http::Route {
  std::shared_ptr<void> original;
};

// Takes transfers to Python, many at a time, so that no other thread waits for the GIL.
class Courier {
 public:
  struct Item {
    std::weak_ptr<Transfer> transfer;
    http::RoutePtr route = nullptr;  // Of the try that has failed, if there was one.
    http::Response response = {};
  };

  void send(Item item) {
    const std::lock_guard lock(mutex_);
    if (!has_thread_) std::thread([this] { work(); }).detach();
    has_thread_ = true;
    items_.push_back(std::move(item));
    has_items_.notify_one();
  }

 private:
  [[noreturn]] void work() {
    while (true) {
      {
        std::unique_lock lock(mutex_);
        has_items_.wait(lock, [this] { return !items_.empty(); });
      }
      std::vector<Item> items;
      try {
        enter_python([&] { deliver(items = take_all()); });
      } catch (const Error& error) {
        fail_all(items.empty() ? take_all() : items, error);
      } catch (const std::exception& error) {
        fail_all(items.empty() ? take_all() : items, {Code::kInternal, error.what()});
      }
    }
  }

  std::vector<Item> take_all() {
    const std::lock_guard lock(mutex_);
    return std::exchange(items_, {});
  }

  static void deliver(const std::vector<Item>& items) {
    py::list orders;
    for (const Item& item : items) {
      const TransferPtr transfer = item.transfer.lock();
      if (!transfer) continue;
      const Transfer::Request& request = transfer->request();
      py::object expected = py::none();
      if (request.version) {
        expected = py::make_tuple(request.version->size, request.version->modified);
      }
      orders.append(py::make_tuple(TransferOrder{transfer}, py::bytes(request.path), request.access,
                                   request.range.offset, request.range.size, expected,
                                   failed_try(item)));
    }
    call_service("start", py::make_tuple(orders));
  }

  static py::object failed_try(const Item& item) {
    if (!item.route) return py::none();
    const http::Response& response = item.response;
    py::dict headers;
    for (const auto& [name, value] : response.headers) headers[py::bytes(name)] = py::bytes(value);
    return py::make_tuple(held(static_cast<const PythonRoute&>(*item.route).original), response.end,
                          response.failure, response.status, headers,
                          py::bytes(response.body.bytes));
  }

  static void fail_all(const std::vector<Item>& items, const Error& error) {
    for (const Item& item : items) {
      if (const TransferPtr transfer = item.transfer.lock()) transfer->fail(error);
    }
  }

  std::mutex mutex_;
  std::condition_variable has_items_;
  std::vector<Item> items_;
  bool has_thread_ = false;
};

void hand_back(std::weak_ptr<Transfer> transfer, http::RoutePtr route, http::Response response) {
  per_process<Courier>().send({std::move(transfer), std::move(route), std::move(response)});
}

// `given` is a `routes.Route`.
void try_order(const TransferOrder& order, py::handle given) {
  const auto read = [given]<typename Field>(Field& field, const char* name) {
    field = given.attr(name).cast<Field>();
  };
  const auto route = std::make_shared<PythonRoute>();
  route->original = hold(given);
  read(route->url, "url");
  read(route->headers, "header_lines");
  read(route->proxy, "proxy");
  read(route->timeout, "timeout");
  read(route->needs_mark, "needs_mark");
  std::optional<std::pair<std::string, std::string>> certificates;
  read(certificates, "certificates");
  route->verifies_certificate = certificates.has_value();
  if (certificates) std::tie(route->certificate_file, route->certificate_folder) = *certificates;
  std::pair<std::vector<std::string>, bool> versioning;
  read(versioning, "versioning");
  std::tie(route->marks, route->heeds_encoding) = versioning;
  const std::chrono::seconds lifetime(given.attr("lifetime").cast<int64_t>());
  route->expiry = std::chrono::steady_clock::now() + lifetime;
  if (const TransferPtr transfer = order.transfer.lock()) {
    http::try_directly(transfer, route, hand_back);
  }
}

class PythonHost final : public FileHost {
 public:
  void start(std::span<const TransferPtr> transfers) const override {
    for (const TransferPtr& transfer : transfers) {
      if (http::RoutePtr route = http::known_route(transfer->request())) {
        http::try_directly(transfer, std::move(route), hand_back);
      } else {
        per_process<Courier>().send({transfer});
      }
    }
  }

  void write(const std::string& path, const std::string& access,
             std::string_view bytes) const override {
    enter_python(
        [&] { call_service("write", py::make_tuple(py::bytes(path), access, py::bytes(bytes))); });
  }
};

}  // namespace

void bind_stores(py::module_& module) {
  // Never destroyed, because pool threads may still run while the process exits.
  set_file_host(new PythonHost);
  py::class_<TransferOrder>(module, "Order")
      .def("is_dropped", [](const TransferOrder& order) { return order.transfer.expired(); })
      .def("complete", complete_order)
      .def("fail", fail_order)
      .def("try_directly", try_order);
  using End = http::Response::End;
  py::native_enum<End>(module, "ResponseEnd", "enum.Enum")
      .value("COMPLETE", End::kComplete)
      .value("BROKEN", End::kBroken)
      .value("UNTRUSTED", End::kUntrusted)
      .value("TOO_LARGE", End::kTooLarge)
      .finalize();
  module.def("load_libcurl", http::load_libcurl);
  module.attr("GZIPPED_TAG") = kGzippedTag;
  module.def("version_tag", [](uint64_t size, std::string_view mark, bool is_gzipped) {
    return hosted_version(size, mark, is_gzipped).modified;
  });
  py::class_<AtomicFile>(module, "AtomicFile")
      .def(py::init<std::string>(), py::call_guard<WithoutGil>())
      .def("draft", [](const AtomicFile& file) { return py::bytes(file.draft()); })
      .def("commit", &AtomicFile::commit, py::call_guard<WithoutGil>())
      .def("discard", &AtomicFile::discard);
  module.def("is_hosted", is_hosted);
}

}  // namespace feedline::bindings
