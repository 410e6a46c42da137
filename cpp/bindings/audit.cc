// Scanning and profiling files, for the command. One Python thread at a time uses each object.
#include "audit/profile.h"
#include "audit/scan.h"
#include "bindings/bindings.h"
#include "bindings/gil.h"

namespace feedline::bindings {
namespace {

template <typename T>
py::object pair_of(const Bounds<T>& bounds) {
  if (bounds.least > bounds.most) return py::none();
  return py::make_tuple(bounds.least, bounds.most);
}

py::object triple_of(const Sightings& seen) {
  if (seen.records == 0) return py::none();
  return py::make_tuple(seen.records, seen.first.record, seen.first.offset);
}

py::tuple feature_findings(bool is_list, const std::string& key, const FeatureProfile& feature) {
  py::dict kinds;
  for (const Kind kind : {Kind::kBytes, Kind::kFloat, Kind::kInt64}) {
    kinds[py::str(to_string(dtype_of(kind)))] =
        triple_of(feature.kinds.at(static_cast<size_t>(kind)));
  }
  py::dict bounds;
  bounds["steps"] = pair_of(feature.steps);
  bounds["int64"] = pair_of(feature.integers);
  bounds["float32"] = pair_of(feature.floats);
  bounds["bytes"] = pair_of(feature.string_sizes);
  bounds["height"] = pair_of(feature.heights);
  bounds["width"] = pair_of(feature.widths);
  py::dict formats;
  for (const auto& [format, count] : feature.formats) formats[py::str(to_string(format))] = count;
  const FeatureTally& tally = feature.tally;
  return py::make_tuple(is_list, py::bytes(key),
                        py::make_tuple(tally.records, tally.kinds, tally.fewest, tally.most), kinds,
                        bounds, feature.nans, formats);
}

py::dict findings(const Profile& profile) {
  py::list features;
  for (const bool is_list : {false, true}) {
    for (const auto& [key, feature] : is_list ? profile.feature_lists : profile.features) {
      features.append(feature_findings(is_list, key, feature));
    }
  }
  py::dict found;
  found["records"] = profile.records;
  found["record_bytes"] = profile.record_bytes;
  found["record_sizes"] = pair_of(profile.record_sizes);
  found["examples"] = triple_of(profile.examples);
  found["others"] = triple_of(profile.others);
  found["first_other"] = py::bytes(profile.first_other);
  found["features"] = features;
  found["lacks_keys"] = profile.lacks_keys;
  return found;
}

py::object array_of(const Contents::Values& values) {
  if (values.list.kind == Kind::kNone) return py::none();
  return to_arrays(
      {Column::view(dtype_of(values.list.kind), 1, {values.count}, values.decoded, {})},
      Delivery::kArrays)[0];
}

py::object contents_of(const py::bytes& record) {
  Contents contents;
  if (!take_apart(std::string_view(record), contents)) return py::none();
  py::list entries;
  for (const Contents::Entry& entry : contents.entries()) {
    py::list steps;
    for (const Contents::Values& values : entry.steps) steps.append(array_of(values));
    entries.append(py::make_tuple(entry.is_list, py::bytes(entry.key), steps));
  }
  return entries;
}

// Each string under `key` in the block, after its record, its offset and its index in the record.
py::list strings_under(const ScannedRecords& block, bool is_list, std::string_view key) {
  py::list found;
  Contents contents;
  for (size_t row = 0; row < block.records.size(); ++row) {
    if (!take_apart(block.records[row], contents)) continue;
    const Spot& spot = block.spots[row];
    int64_t index = 0;
    for (const Contents::Entry& entry : contents.entries()) {
      if (entry.is_list != is_list || entry.key != key) continue;
      for (const Contents::Values& values : entry.steps) {
        if (values.list.kind != Kind::kBytes) continue;
        for (const std::string_view value : values.items<std::string_view>()) {
          found.append(py::make_tuple(spot.record, spot.offset, index++, py::bytes(value)));
        }
      }
    }
  }
  return found;
}

py::object image_header_of(std::string_view bytes) {
  const ImageHeader header(bytes);
  if (header.format == image::Format::kUnknown) return py::none();
  py::object size = py::none();
  if (header.extent) size = py::make_tuple(header.extent->height, header.extent->width);
  return py::make_tuple(to_string(header.format), size);
}

bool is_message(std::string_view bytes) {
  try {
    while (!bytes.empty()) take_field(bytes);
    return true;
  } catch (const Error&) {
    return false;
  }
}

template <typename Make>
py::list frame_arrays(const Make& make) {
  Columns columns;
  {
    const WithoutGil released;
    Frames frames = make();
    columns = {std::move(frames.bytes), std::move(frames.ends)};
  }
  return to_arrays(std::move(columns), Delivery::kArrays);
}

py::list take_frames_of(const py::object& bytes, const py::object& ends, const py::object& rows) {
  const Columns given = {to_column(bytes), to_column(ends), to_column(rows)};
  if (given[1].dtype() != DType::kInt64 || given[2].dtype() != DType::kInt64) {
    invalid("The ends and the rows must be int64.");
  }
  return frame_arrays([&] {
    return take_frames({given[0].data(), given[0].row_bytes()}, given[1].items<int64_t>(),
                       given[2].items<int64_t>());
  });
}

}  // namespace

void bind_audit(py::module_& module) {
  using Released = py::call_guard<WithoutGil>;
  py::class_<ScannedRecords>(module, "Records")
      .def("__len__", [](const ScannedRecords& block) { return block.records.size(); })
      .def("record",
           [](const ScannedRecords& block, size_t row) { return py::bytes(block.records.at(row)); })
      .def("strings", strings_under)
      .def("framed_size", framed_size)
      .def("frames", [](const ScannedRecords& block) {
        return frame_arrays([&] { return copy_frames(block); });
      });
  py::class_<Scan>(module, "Scan")
      .def(py::init<const std::string&>())
      .def("next", &Scan::next, Released())
      .def("compression", [](const Scan& scan) { return name_of(scan.compression()); });
  py::class_<Profile>(module, "Profile")
      .def(py::init())
      .def("add", &Profile::add, Released())
      .def("found", findings);
  module.attr("MOST_PROFILED_KEYS") = Profile::kMostKeys;
  module.def("contents", contents_of);
  module.def("image_header", image_header_of);
  module.def("is_message", is_message);
  module.def("take_frames", take_frames_of);
}

}  // namespace feedline::bindings
