// Indexes of files, and elements by their position.
#include <pybind11/stl.h>

#include <algorithm>
#include <future>
#include <numeric>

#include "base/cancel.h"
#include "base/pool.h"
#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "pipeline/lookup.h"
#include "record/object_store.h"
#include "tensor/origins.h"

namespace feedline::bindings {
namespace {

// Runs `work` on the pool, and meanwhile answers Ctrl-C and calls `on_wait`.
void run_watched(const std::function<void()>& work, const std::function<void()>& on_wait) {
  CancelFlag cancel;
  const auto task = std::make_shared<std::packaged_task<void()>>([&] {
    const WorkingFor working_for(&cancel);
    work();
  });
  std::future<void> done = task->get_future();
  pool::submit([task] { (*task)(); });
  const auto is_done = [&done] {
    const WithoutGil released;
    const pool::Waiting waiting;
    return done.wait_for(std::chrono::milliseconds(40)) == std::future_status::ready;
  };
  try {
    while (!is_done()) {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      on_wait();
    }
  } catch (...) {
    cancel.raise();
    while (!is_done()) {
    }
    throw;
  }
  done.get();
}

// Each file's path, and where its index is cached.
using FilePlaces = std::vector<std::pair<std::string, std::string>>;

// Visits the files from `first` on and round, and stops at the first error.
void visit_files(const std::vector<IndexedPath>& files, size_t first,
                 const std::function<void(size_t)>& visit) {
  const size_t count = files.size();
  if (std::ranges::any_of(files, is_url, &IndexedPath::path)) {
    overlap_waits(count, [&](size_t turn) { visit((first + turn) % count); });
    return;
  }
  std::atomic<bool> failed{false};
  pool::parallel_for(static_cast<int64_t>(count), [&](int64_t turn) {
    if (failed) return;
    try {
      visit((first + turn) % count);
    } catch (...) {
      failed = true;
      throw;
    }
  });
}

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
  const auto build = [&](size_t at) {
    find(at);
    if (!indexes[at]) indexes[at] = build_index(files[at], progress);
  };
  run_watched(
      [&] {
        // A missing file is reported before any long scan.
        visit_files(files, 0, find);
        visit_files(files, first, build);
      },
      [&] { on_progress(progress.load()); });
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
    if (!header) invalid("This data set was pickled by another version of feedline.");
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
                        const std::vector<uint64_t>& pass_keys) {
  if (positions.size() != pass_keys.size()) invalid("Each position needs a key.");
  Wanted wanted{std::move(positions), {}};
  for (const uint64_t key : pass_keys) wanted.pass_keys.emplace_back(key, key);
  Run run;
  {
    const WithoutGil released;
    run = lookup.fetch(std::move(wanted));
  }
  py::list elements;
  for (Ref& ref : run) {
    const Column& all = ref.block().origins;
    const Column origins = all.rows() > 0 ? all.slice(ref.row(), 1) : Column();
    elements.append(to_arrays(std::move(ref).take(), Delivery::kSubclasses));
    check_origins(origins);
  }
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
