// Python objects and exceptions on threads that do not hold the GIL.
#include <chrono>
#include <mutex>
#include <optional>
#include <thread>

#include "base/cancel.h"
#include "base/fork.h"
#include "base/not_copyable.h"
#include "base/pool.h"
#include "bindings/bindings.h"
#include "bindings/gil.h"

namespace feedline::bindings {
namespace {

struct Interpreter {
  std::mutex mutex;
  std::vector<PyObject*> dropped;
  std::atomic<bool> any_dropped{false};
  std::atomic<int> calls{0};
  std::atomic<bool> exiting{false};
};

// Python ends a thread that takes the GIL during its shutdown, so exit gives calls in flight a
// moment to finish, and refuses new ones.
class CallInFlight : NotCopyable {
 public:
  CallInFlight() {
    ++interpreter_.calls;
    if (!interpreter_.exiting) return;
    --interpreter_.calls;
    fail(Code::kCancelled, "Python is exiting.");
  }
  ~CallInFlight() { --interpreter_.calls; }

 private:
  Interpreter& interpreter_ = per_process<Interpreter>();
};

void prepare_for_exit() {
  using std::chrono_literals::operator""ms;
  auto& interpreter = per_process<Interpreter>();
  interpreter.exiting = true;
  const WithoutGil released;
  for (int waits = 0; interpreter.calls > 0 && waits < 200; ++waits)
    std::this_thread::sleep_for(1ms);
}

class PythonCallback final : public Callback {
 public:
  explicit PythonCallback(py::handle function) : function_(hold(function)) {}

  Columns call(const Columns& arguments, uint64_t key) const override {
    check_cancelled();
    Columns results;
    enter_python([&] {
      const py::tuple given = py::make_tuple(to_arrays(arguments, Delivery::kArrays), key);
      results = to_columns(call_function(held(function_), given));
    });
    return results;
  }

 private:
  std::shared_ptr<void> function_;
};

// Not through enter_python, since a writer that is closed at exit may have to wait for its pipe.
void check_signals() {
  // Signals are handled on the main thread, which never works for an iterator.
  if (pool::on_worker()) return;
  std::optional<py::gil_scoped_acquire> gil;
  outlasting_exit([&gil] { gil.emplace(); });
  if (PyErr_CheckSignals() == 0) return;
  Error error(Code::kCancelled, "A signal handler raised an exception.");
  error.blame = Blame::kOther;
  error.foreign = hold(py::error_already_set().value());
  throw std::move(error);
}

void raise_in_python(const Error& error) try {
  const py::object exception =
      py::module_::import("feedline._base.failures")
          .attr("from_core")(static_cast<int>(error.code), py::bytes(error.message),
                             py::bytes(error.place.path), error.place.record, error.place.offset,
                             error.foreign ? held(error.foreign) : py::handle(Py_None));
  if (error.blame == Blame::kData) exception.attr("_fault_in_data") = py::bytes(error.message);
  PyErr_SetObject(py::type::handle_of(exception).ptr(), exception.ptr());
} catch (py::error_already_set& interruption) {  // such as Ctrl-C, while the exception was made
  interruption.restore();
}

}  // namespace

std::shared_ptr<void> hold(py::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* dropped) {
            auto& interpreter = per_process<Interpreter>();
            const std::lock_guard lock(interpreter.mutex);
            interpreter.dropped.push_back(dropped);
            interpreter.any_dropped = true;
          }};
}

void release_dropped() {
  auto& interpreter = per_process<Interpreter>();
  while (interpreter.any_dropped.load(std::memory_order_relaxed)) {
    std::vector<PyObject*> dropped;
    {
      const std::lock_guard lock(interpreter.mutex);
      dropped.swap(interpreter.dropped);
      interpreter.any_dropped = false;
    }
    for (PyObject* object : dropped) Py_DECREF(object);
  }
}

void enter_python(const std::function<void()>& action) {
  const CallInFlight in_flight;
  const pool::Waiting waiting;
  std::optional<py::gil_scoped_acquire> gil;
  outlasting_exit([&gil] { gil.emplace(); });
  // Workers never end, and making their thread state anew would cost more than a short call.
  thread_local bool state_kept = false;
  if (!std::exchange(state_kept, true)) gil->inc_ref();
  release_dropped();
  try {
    action();
  } catch (const py::error_already_set& raised) {
    if (raised.trace()) PyException_SetTraceback(raised.value().ptr(), raised.trace().ptr());
    Error error(Code::kUnknown, "A Python function raised an exception.");
    error.blame = Blame::kOther;
    // One of our own operations, which the function called, refused the data.
    if (py::hasattr(raised.value(), "_fault_in_data")) {
      error.blame = Blame::kData;
      error.message = raised.value().attr("_fault_in_data").cast<std::string>();
    }
    error.foreign = hold(raised.value());
    throw std::move(error);
  }
}

py::object call_function(py::handle function, const py::tuple& arguments) {
  PyObject* result = nullptr;
  outlasting_exit([&] { result = PyObject_CallObject(function.ptr(), arguments.ptr()); });
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

std::shared_ptr<const Callback> make_callback(py::handle function) {
  return std::make_shared<const PythonCallback>(function);
}

bool is_exiting() { return per_process<Interpreter>().exiting; }

void bind_lifetime(py::module_& /*module*/) {
  run_signal_handlers = check_signals;
  py::module_::import("atexit").attr("register")(py::cpp_function(prepare_for_exit));
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Error& error) {
      raise_in_python(error);
    } catch (const Cancelled&) {
      raise_in_python(Error(Code::kCancelled, "The iterator was closed."));
    }
  });
}

}  // namespace feedline::bindings
