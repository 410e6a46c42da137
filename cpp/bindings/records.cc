// Writing records, and surveying them.
#include <mutex>

#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "example/survey.h"
#include "record/record_writer.h"

namespace feedline::bindings {
namespace {

// Any number of Python threads may call it. None holds the GIL while it writes.
class PythonWriter {
 public:
  PythonWriter(const std::string& path, const WriterOptions& options) : writer_(path, options) {}

  template <typename Action>
  void run(const Action& action) {
    const WithoutGil released;
    const std::lock_guard lock(mutex_);
    action(writer_);
  }

 private:
  std::mutex mutex_;
  RecordWriter writer_;
};

std::unique_ptr<PythonWriter> open_writer(const std::string& path, const std::string& compression,
                                          int level, int window_bits, int memory_level,
                                          int strategy) {
  const WithoutGil released;
  return std::make_unique<PythonWriter>(path, WriterOptions{compression_named(compression), level,
                                                            window_bits, memory_level, strategy});
}

py::dict describe(const std::map<std::string, FeatureTally, std::less<>>& tallies) {
  py::dict described;
  for (const auto& [key, tally] : tallies) {
    described[py::bytes(key)] =
        py::make_tuple(tally.records, tally.kinds, tally.fewest, tally.most);
  }
  return described;
}

py::tuple survey(const py::object& records) {
  const Column column = to_column(records);
  Survey found;
  {
    const WithoutGil released;
    found.add(column.items<std::string_view>());
  }
  return py::make_tuple(describe(found.features), describe(found.feature_lists));
}

}  // namespace

void bind_records(py::module_& module) {
  py::class_<PythonWriter>(module, "Writer")
      .def(py::init(&open_writer))
      .def("write",
           [](PythonWriter& self, const py::bytes& record) {
             self.run(
                 [bytes = std::string_view(record)](RecordWriter& writer) { writer.write(bytes); });
           })
      .def("write_frames",
           [](PythonWriter& self, const py::object& frames) {
             const Column bytes = to_column(frames);
             self.run([&](RecordWriter& writer) {
               writer.write_frames({bytes.data(), static_cast<size_t>(bytes.row_bytes(0))});
             });
           })
      .def("flush", [](PythonWriter& self) { self.run(std::mem_fn(&RecordWriter::flush)); })
      .def("close", [](PythonWriter& self) { self.run(std::mem_fn(&RecordWriter::close)); });
  module.def("survey", survey);
}

}  // namespace feedline::bindings
