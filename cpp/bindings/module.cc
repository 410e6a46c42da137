// The extension module, with its settings and its view of the kernels.
#include <pybind11/stl.h>

#include "base/limits.h"
#include "base/memory.h"
#include "base/pool.h"
#include "base/serial_time.h"
#include "bindings/bindings.h"
#include "example/varint.h"
#include "ops/coverage.h"
#include "record/compression.h"
#include "record/crc32c.h"

namespace feedline::bindings {
namespace {

// Each kernel that this CPU can run, by name and the chosen one first: for tests and benchmarks.

py::dict crc32c_functions() {
  py::dict functions;
  for (const Crc32cKernel& kernel : crc32c_kernels()) {
    functions[kernel.name] = py::cpp_function([kernel](std::string_view bytes) {
      return kernel.compute(bytes.data(), bytes.size(), {});
    });
  }
  return functions;
}

py::dict varint_functions() {
  py::dict functions;
  for (const VarintKernel& kernel : varint_kernels()) {
    functions[kernel.name] = py::cpp_function([kernel](std::string_view bytes) -> py::object {
      const auto count = static_cast<int64_t>(kernel.count(bytes.data(), bytes.size()));
      Columns values = {Column::allocate(DType::kInt64, 1, {count})};
      if (!kernel.decode(bytes.data(), bytes.size(), values[0].mutable_data<int64_t>()))
        return py::none();
      return to_arrays(std::move(values), Delivery::kArrays)[0];
    });
  }
  return functions;
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  bind_lifetime(module);
  bind_values(module);
  bind_pipeline(module);
  bind_records(module);
  bind_index(module);
  bind_audit(module);
  bind_stores(module);
  bind_disk_cache(module);
  module.attr("VERSION") = FEEDLINE_VERSION;
  module.def("threads", pool::threads);
  module.def("set_threads", pool::set_threads);
  module.def("configured_threads", pool::configured_threads);
  module.def("share_cores_among", pool::share_cores_among);
  module.def("set_limit",
             [](std::string_view name, uint64_t value) { limit_named(name).set(value); });
  module.def("limit", [](std::string_view name) { return limit_named(name).get(); });
  module.def("take_peak_bytes", take_peak_bytes);
  module.def("take_kernel_coverage", take_kernel_coverage);
  module.def("time_serial_parts", time_serial_parts);
  module.def("take_serial_seconds", take_serial_seconds);
  module.def("inflate_library", inflate_library);
  module.def("crc32c_kernels", crc32c_functions);
  module.def("varint_kernels", varint_functions);
}

}  // namespace feedline::bindings
