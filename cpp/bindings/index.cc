// Indexes of files, and elements by their position.
#include <pybind11/stl.h>

#include <numeric>

#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "pipeline/lookup.h"
#include "record/file_host.h"

namespace feedline::bindings {
namespace {

// Each file's path, and where its index is cached.
using FilePlaces = std::vector<std::pair<std::string, std::string>>;

// Building starts at the file `first`. Ranks that start at different files share the work, since
// each looks in the cache again before it builds. `on_progress` is given the bytes that are done.
std::shared_ptr<RecordLookup> index_files(const FilePlaces& places, const std::string& compression,
                                          size_t first, const py::function& on_progress) {
  std::vector<IndexedPath> files;
  for (const auto& [path, cached_at] : places) {
    files.push_back({path, compression_named(compression), cached_at});
  }
  std::vector<std::optional<FileIndex>> indexes(files.size());
  std::atomic<uint64_t> progress{0};
  const auto find = [&](size_t at) {
    if (indexes[at]) return;
    indexes[at] = find_index(files[at]);
    if (indexes[at]) progress += indexes[at]->header.file_size;
  };
  const auto build = [&](size_t turn) {
    const size_t at = (first + turn) % files.size();
    find(at);
    if (!indexes[at]) indexes[at] = build_index(files[at], progress);
  };
  const auto report = [&] { enter_python([&] { on_progress(progress.load()); }); };
  {
    const WithoutGil released;
    overlap_waits(files.size(), find, report);  // A missing file is reported before any long scan.
    overlap_waits(files.size(), build, report);
  }
  auto lookup = std::make_shared<RecordLookup>();
  for (size_t at = 0; at < files.size(); ++at) {
    lookup->add(std::move(files[at]), std::move(indexes[at]).value());
  }
  return lookup;
}

// Opens nothing. `headers` are those that `describe_files` gave, perhaps in another process.
std::shared_ptr<RecordLookup> reopen_files(const FilePlaces& places, const std::string& compression,
                                           const std::vector<std::string>& headers) {
  auto lookup = std::make_shared<RecordLookup>();
  for (size_t at = 0; at < places.size(); ++at) {
    const std::optional<IndexHeader> header = read_index_header(headers.at(at));
    if (!header) invalid("This dataset was pickled by another version of feedline.");
    lookup->add({places[at].first, compression_named(compression), places[at].second},
                {*header, nullptr});
  }
  return lookup;
}

py::list describe_files(const RecordLookup& lookup) {
  py::list described;
  for (const IndexedFile& file : lookup.table().files()) {
    const IndexHeader& header = file.header();
    described.append(py::make_tuple(header.records, header.file_size, header.compressed,
                                    py::bytes(write_index_header(header))));
  }
  return described;
}

void require_intact(const RecordLookup& lookup, size_t file) {
  const std::vector<Error>& damage = lookup.table().files().at(file).damage();
  if (!damage.empty()) throw Error(damage.front());
}

// Each is checked against its frame.
py::object record_offsets(const RecordLookup& lookup, int64_t first, int64_t count) {
  Columns offsets = {Column::allocate(DType::kInt64, 1, {count})};
  const std::span positions(offsets[0].mutable_data<int64_t>(), static_cast<size_t>(count));
  std::iota(positions.begin(), positions.end(), first);
  {
    const WithoutGil released;
    const RecordTable::Found found = lookup.table().read(positions);
    for (size_t at = 0; at < positions.size(); ++at) {
      if (found.records[at].error) throw Error(*found.records[at].error);
      positions[at] = found.records[at].offset;
    }
  }
  return to_arrays(std::move(offsets), Delivery::kArrays)[0];
}

py::list fetch_elements(const Lookup& lookup, std::vector<int64_t> positions,
                        const std::vector<uint64_t>& epoch_keys) {
  if (positions.size() != epoch_keys.size()) invalid("Each position needs a key.");
  Wanted wanted{std::move(positions), {}};
  for (const uint64_t key : epoch_keys) wanted.epoch_keys.emplace_back(key, key);
  Run run;
  {
    const WithoutGil released;
    run = lookup.fetch(std::move(wanted));
  }
  py::list elements;
  for (Ref& ref : run) elements.append(deliver(ref, Delivery::kSubclasses));
  release_dropped();
  return elements;
}

}  // namespace

void bind_index(py::module_& module) {
  py::class_<Lookup, Object, std::shared_ptr<Lookup>>(module, "Lookup")
      .def(py::init([](const py::dict& description) {
        const Attr attrs = to_attr(description);
        const WithoutGil released;
        return std::const_pointer_cast<Lookup>(make_lookup(attrs));
      }))
      .def("fetch", fetch_elements);
  py::class_<RecordLookup, Lookup, std::shared_ptr<RecordLookup>>(module, "RecordLookup")
      .def("files", describe_files)
      .def("require_intact", require_intact)
      .def("offsets", record_offsets);
  module.def("index_files", index_files);
  module.def("reopen_files", reopen_files);
}

}  // namespace feedline::bindings
