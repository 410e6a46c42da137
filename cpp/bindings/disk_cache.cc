// The cache of fetched ranges, for `configure` and the command.
#include "disk_cache/disk_cache.h"

#include "bindings/bindings.h"
#include "disk_cache/cache_folder.h"

namespace feedline::bindings {
namespace {

void configure_disk_cache(const std::string& folder, uint64_t limit, py::handle identify) {
  set_disk_cache(folder, limit, [function = hold(identify)](const Transfer::Request& request) {
    std::string identity;
    enter_python([&] {
      const py::tuple arguments = py::make_tuple(py::bytes(request.path), request.access);
      identity = call_function(held(function), arguments).cast<std::string>();
    });
    return identity;
  });
}

py::list cache_entries(const std::string& folder) {
  py::list entries;
  for (const auto& [path, bytes, used] : CacheFolder(folder, 0).entries()) {
    entries.append(py::make_tuple(py::bytes(path), bytes, used));
  }
  return entries;
}

}  // namespace

void bind_disk_cache(py::module_& module) {
  set_file_host(with_disk_cache(file_host()));
  module.def("set_disk_cache", configure_disk_cache);
  module.def("doubt_cached_versions", doubt_cached_versions);
  module.def("disk_cache_entries", cache_entries);
}

}  // namespace feedline::bindings
