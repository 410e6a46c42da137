// Writing records, and surveying them.
#include <mutex>

#include "base/cancel.h"
#include "base/fork.h"
#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "example/survey.h"
#include "record/record_writer.h"

namespace feedline::bindings {
namespace {

// Any number of Python threads may call it. None holds the GIL while it writes.
class PythonWriter {
 public:
  template <typename... Arguments>
  explicit PythonWriter(const Arguments&... arguments) : writer_(arguments...) {}

  template <typename Action>
  void run(const Action& action) {
    if (process_.inherited()) {
      fail(Code::kFailedPrecondition,
           "This writer was made before a fork, and only the process that made it can write its "
           "file. Give each process a writer and a file of its own.");
    }
    const WithoutGil released;
    std::unique_lock lock(mutex_, std::try_to_lock);
    // Another thread may be waiting for a pipe. By the system clock, which TSan understands.
    while (!lock &&
           !lock.try_lock_until(std::chrono::system_clock::now() + kBetweenInterruptChecks)) {
      check_interrupted();
    }
    if (std::exchange(is_busy_, true)) {
      fail(Code::kFailedPrecondition,
           "A signal handler cannot use the writer that it interrupted.");
    }
    const auto finish = [](bool* is_busy) { *is_busy = false; };
    const std::unique_ptr<bool, decltype(finish)> busy(&is_busy_, finish);
    action(writer_);
  }

  // A forked child has nothing to store: what is pending is its parent's.
  void store(void (RecordWriter::*action)()) {
    if (!process_.inherited()) run(std::mem_fn(action));
  }

 private:
  ProcessMark process_;
  std::recursive_timed_mutex mutex_;
  bool is_busy_ = false;
  RecordWriter writer_;
};

// Not through enter_python, since a writer that is left open is finished while Python exits.
void call_sink(py::handle sink, std::string_view bytes) {
  constexpr size_t kLargestCopy = size_t{1} << 20;
  std::optional<py::gil_scoped_acquire> gil;
  outlasting_exit([&gil] { gil.emplace(); });
  try {
    for (size_t at = 0; at < bytes.size(); at += kLargestCopy) {
      call_function(sink, py::make_tuple(py::bytes(bytes.substr(at, kLargestCopy))));
    }
  } catch (const py::error_already_set& raised) {
    Error error(raised.matches(PyExc_Exception) ? Code::kUnknown : Code::kCancelled,
                "The bytes could not be stored.");
    error.blame = Blame::kOther;
    error.foreign = hold(raised.value());
    throw std::move(error);
  }
}

// With a `sink`, that function gets the file's bytes, and nothing is written at `path`.
std::unique_ptr<PythonWriter> open_writer(const std::string& path, const std::string& compression,
                                          int level, int window_bits, int memory_level,
                                          int strategy, const py::object& sink) {
  const WriterOptions options{compression_named(compression), level, window_bits, memory_level,
                              strategy};
  if (!sink.is_none()) {
    const auto call = [kept = hold(sink)](std::string_view bytes) { call_sink(held(kept), bytes); };
    return std::make_unique<PythonWriter>(path, call, options);
  }
  const WithoutGil released;
  return std::make_unique<PythonWriter>(path, options);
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
      .def("flush", [](PythonWriter& self) { self.store(&RecordWriter::flush); })
      .def("close", [](PythonWriter& self) { self.store(&RecordWriter::close); });
  module.def("survey", survey);
}

}  // namespace feedline::bindings
