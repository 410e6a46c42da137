// Operations, programs, plans and iterators.
#include <pybind11/stl.h>

#include <future>
#include <mutex>
#include <thread>

#include "base/fork.h"
#include "base/not_copyable.h"
#include "base/pool.h"
#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "ops/program.h"
#include "pipeline/iterator.h"
#include "pipeline/position_format.h"

namespace feedline::bindings {
namespace {

using Seconds = std::chrono::duration<double>;
using ProgressFields =
    std::tuple<int64_t, int64_t, int64_t, bool, std::vector<int64_t>, std::optional<Position>>;

// How often a waiting consumer looks for Ctrl-C.
constexpr std::chrono::milliseconds kPatience{40};

// Destroying an iterator waits for its tasks, and one may be in a Python function that takes long.
void drop_promptly(std::unique_ptr<Iterator> iterator) {
  std::packaged_task<void()> drop([doomed = std::move(iterator)]() mutable { doomed.reset(); });
  const std::future<void> dropped = drop.get_future();
  try {
    std::thread(std::move(drop)).detach();
  } catch (const std::system_error&) {
    return;  // It goes with the future.
  }
  dropped.wait_for(2 * kPatience);
}

// Any number of Python threads may call it.
class PythonIterator : NotCopyable {
 public:
  // `on_epochs` is told the epoch counters whenever a delivery changes them.
  PythonIterator(std::shared_ptr<Plan> plan, std::vector<uint64_t> epochs, Delivery delivery,
                 py::function on_epochs, Progress saved)
      : iterator_(std::make_unique<Iterator>(std::move(plan), std::move(epochs), std::move(saved))),
        delivery_(delivery),
        on_epochs_(std::move(on_epochs)) {
    report_epochs();
  }

  ~PythonIterator() {
    if (process_.inherited() || is_exiting()) {
      // Its threads are gone, or are about to be.
      static_cast<void>(iterator_.release());
    } else if (pool::on_worker()) {
      // The garbage collector may run inside one of this iterator's own tasks.
      pool::submit([doomed = iterator_.release()] { delete doomed; });
    } else {
      {
        const WithoutGil released;
        ended_ ? iterator_.reset() : drop_promptly(std::move(iterator_));
      }
      release_dropped();
    }
  }

  // The next element's arrays, or None at the end. A long wait calls `look_up`, which may throw.
  // Ctrl-C can take the place of the result, so the arrays are also appended to `taken`.
  py::object next(std::optional<py::list> taken, const py::object& look_up) {
    refuse_if_inherited();
    const py::object arrays = given_back_ ? std::exchange(given_back_, {}) : take(look_up);
    if (taken && !arrays.is_none()) taken->append(arrays);
    report_epochs();
    release_dropped();
    return arrays;
  }

  // Makes the element in `taken`, if there is one, the next again. It never reached the user.
  void give_back(const py::list& taken) {
    if (!taken.empty()) given_back_ = taken[0];
  }

  // How many losses there have been, and the first ones' paths, records, offsets and reasons.
  py::tuple losses() const {
    const Losses::Account account = iterator_->losses().account();
    py::list listed;
    for (const auto& [place, reason] : account.first) {
      listed.append(
          py::make_tuple(py::bytes(place.path), place.record, place.offset, py::bytes(reason)));
    }
    return py::make_tuple(account.total, listed);
  }

  // Whether `next` would return without waiting.
  bool ready() {
    refuse_if_inherited();
    const std::unique_lock lock(mutex_, std::try_to_lock);
    return lock && iterator_->wait_until_ready({});
  }

  ProgressFields progress() {
    refuse_if_inherited();
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) {
      const WithoutGil released;
      lock.lock();
    }
    const auto& [elements, faults, last_faults, ended, losses, position] =
        given_back_ ? before_last_ : iterator_->progress();
    return {elements, faults, last_faults, ended, losses, position};
  }

  // The seconds that `next` has waited, and each meter's elements, times and peak bytes.
  py::tuple readings() const {
    py::list meters;
    for (const Meters::Reading& each : iterator_->meters().read()) {
      py::dict seconds_at;
      for (const auto& [site, nanoseconds] : each.nanoseconds_at) {
        seconds_at[py::int_(site)] = Seconds(std::chrono::nanoseconds(nanoseconds)).count();
      }
      meters.append(py::make_tuple(each.elements, seconds_at, each.peak_bytes));
    }
    return py::make_tuple(waited_.count(), meters);
  }

 private:
  void refuse_if_inherited() const {
    if (!process_.inherited()) return;
    fail(Code::kFailedPrecondition,
         "This iterator was made before a fork. Make a new one in the child.");
  }

  py::object take(const py::object& look_up) {
    try {
      std::unique_lock lock = wait_for_element(look_up);
      before_last_ = iterator_->progress();
      std::optional<Ref> element = iterator_->next();
      ended_ = !element;
      if (remains_) iterator_->dispose_of(*std::exchange(remains_, std::nullopt));
      lock.unlock();
      if (!element) return py::none();
      const bool leaves_little = is_alone(*element);
      py::object arrays = deliver(*element, delivery_);
      if (leaves_little) remains_ = std::move(element);
      return arrays;
    } catch (const Error&) {
      report_epochs();
      throw;
    }
  }

  std::unique_lock<std::timed_mutex> wait_for_element(const py::object& look_up) {
    std::unique_lock lock(mutex_, std::try_to_lock);
    bool ready = lock && iterator_->wait_until_ready({});
    for (bool was_ready = false; !ready;) {
      const auto start = std::chrono::steady_clock::now();
      {
        const WithoutGil released;
        // By the system clock, since TSan does not see a lock that is timed by the steady one.
        const auto deadline = std::chrono::system_clock::now() + kPatience;
        ready = (lock || lock.try_lock_until(deadline)) && iterator_->wait_until_ready(kPatience);
      }
      waited_ += std::chrono::steady_clock::now() - start;
      // Once also if it is ready, or a signal that came with an error would take its place.
      if (ready && std::exchange(was_ready, true)) break;
      if (lock) lock.unlock();
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (!ready && !look_up.is_none()) look_up();
      ready = lock.try_lock() && iterator_->wait_until_ready({});
    }
    return lock;
  }

  void report_epochs() {
    std::unique_lock lock(mutex_, std::try_to_lock);
    // Whoever holds the lock reports next.
    if (!lock || iterator_->epochs().changes == reported_changes_) return;
    const uint64_t changes = iterator_->epochs().changes;
    const std::vector<uint64_t> begun = iterator_->epochs().begun;
    lock.unlock();
    on_epochs_(begun);
    reported_changes_ = changes;
  }

  std::unique_ptr<Iterator> iterator_;
  Delivery delivery_;
  py::function on_epochs_;
  std::timed_mutex mutex_;
  Progress before_last_;
  // These are guarded by the GIL.
  uint64_t reported_changes_ = 0;
  py::object given_back_;
  std::optional<Ref> remains_;  // Of the last element.
  Seconds waited_{};
  bool ended_ = false;
  ProcessMark process_;
};

py::list run_eagerly(const Op& op, const py::list& arrays, uint64_t element, uint64_t call,
                     bool keep_strings) {
  const Key key(element, call);
  Columns columns = to_columns(arrays);
  {
    const WithoutGil released;
    columns = op.run(columns, {&key, 1});
  }
  py::list results =
      to_arrays(std::move(columns), keep_strings ? Delivery::kOperands : Delivery::kArrays);
  release_dropped();
  return results;
}

// Python takes a settled position apart, and puts one together, to change ranks or mixtures.
void bind_position(py::module_& module) {
  const auto part = [](auto Cursor::*member) {
    using Part = std::remove_cvref_t<decltype(std::declval<Cursor>().*member)>;
    return [member](const Position& at) { return at.cursor ? (*at.cursor).*member : Part(); };
  };
  py::class_<Position>(module, "Position")
      .def(py::init<>())
      .def(py::init([](const std::string& kind, Numbers numbers, Positions inputs) {
        return position_at(*intern_path(kind), std::move(numbers), std::move(inputs));
      }))
      .def_property_readonly("kind", part(&Cursor::kind))
      .def_property_readonly("numbers", part(&Cursor::numbers))
      .def_property_readonly("inputs", part(&Cursor::inputs))
      .def_readonly("skip", &Position::skip)
      .def_readonly("ended", &Position::ended)
      .def("at_end",
           [](Position position) {
             position.ended = true;
             return position;
           })
      .def("settled", &Position::settled)
      .def("encode", [](const Position& at) { return py::bytes(encode_position(at.settled())); })
      .def_static("decode", decode_position);
}

}  // namespace

void bind_pipeline(py::module_& module) {
  module.def("op_traits", [](const std::string& name) {
    const Traits& traits = find_op(name).traits;
    return std::pair(traits.keyed, traits.impure);
  });
  module.def("registered_stages", registered_stages);
  py::class_<Op>(module, "Op")
      .def(py::init(
          [](const std::string& name, const py::dict& attrs) { return Op(name, to_attr(attrs)); }))
      .def("run", run_eagerly, py::arg("arrays"), py::arg("key"), py::arg("call") = 0,
           py::arg("keep_strings") = false);
  py::class_<Program, Object, std::shared_ptr<Program>>(module, "Program")
      .def(py::init([](const py::dict& description) {
        return std::make_shared<Program>(to_attr(description));
      }));
  py::class_<Plan, Object, std::shared_ptr<Plan>>(module, "Plan")
      .def(py::init([](const std::string& kind, const py::dict& attrs,
                       const std::vector<std::shared_ptr<Plan>>& inputs) {
        return std::make_shared<Plan>(kind, to_attr(attrs),
                                      Plan::Inputs(inputs.begin(), inputs.end()));
      }));
  py::class_<SkipRule, Object, std::shared_ptr<SkipRule>>(module, "SkipRule")
      .def(py::init(
          [](const py::dict& attrs) { return std::make_shared<SkipRule>(to_attr(attrs)); }));
  bind_position(module);
  py::class_<PythonIterator>(module, "Iterator")
      .def(py::init([](std::shared_ptr<Plan> plan, std::vector<uint64_t> epochs, bool plain,
                       py::function on_epochs, const ProgressFields& saved) {
        const auto& [elements, faults, last_faults, ended, losses, position] = saved;
        return std::make_unique<PythonIterator>(
            std::move(plan), std::move(epochs), plain ? Delivery::kPlain : Delivery::kSubclasses,
            std::move(on_epochs), Progress{elements, faults, last_faults, ended, losses, position});
      }))
      .def("readings", &PythonIterator::readings)
      .def("next", &PythonIterator::next, py::arg("taken") = py::none(),
           py::arg("look_up") = py::none())
      .def("give_back", &PythonIterator::give_back)
      .def("ready", &PythonIterator::ready)
      .def("losses", &PythonIterator::losses)
      .def("progress", &PythonIterator::progress);
}

}  // namespace feedline::bindings
