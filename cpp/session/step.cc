// The operations that run a session's programs: once, or again and again for a queue runner.
#include <algorithm>

#include "base/pool.h"
#include "session/reader.h"
#include "session/resource.h"

namespace feedline {
namespace {

// What the current run has read.
struct Reads {
  int64_t count = 0;
  Column origins;
};
thread_local Reads* current_reads = nullptr;

Columns run_once(const Program& program, std::span<const Column> inputs, Key key) {
  // A Python function may start a run within a run.
  struct Scoped : Reads {
    ~Scoped() { current_reads = outer; }
    Reads* outer = std::exchange(current_reads, this);
  } reads;
  try {
    return program.run({inputs.begin(), inputs.end()}, {&key, 1});
  } catch (Error& error) {
    if (reads.count == 1 && error.blame == Blame::kData) {
      Block read;
      read.origins = reads.origins;
      read.locate(0, error);
    }
    throw;
  }
}

Kernel make_step(const Attr& attrs) {
  return [program = attrs["program"].object<Program>()](const Call& call) {
    return run_once(*program, call.inputs, call.keys[0]);
  };
}

// What the threads that repeat one operation share.
struct RunnerLoop final : Object {
  explicit RunnerLoop(const Attr& attrs) : salt(attrs["salt"].integer()) {}

  // The first of `count` numbers for random keys.
  uint64_t reserve(int64_t count) { return runs.fetch_add(count, std::memory_order_relaxed); }

  const uint64_t salt;
  std::atomic<uint64_t> runs{0};
  CancelFlag stop;
};

Columns stop_loop(const Call& call) {
  resource<RunnerLoop>(call[0]).stop.raise();
  return {};
}

// Returns when the loop is stopped. Otherwise it ends only by an error, such as OutOfRange.
template <typename Body>
Columns repeat_until_stopped(RunnerLoop& loop, const Body& body) {
  const WorkingFor working_for(&loop.stop);
  try {
    while (!loop.stop.raised()) body();
  } catch (const Cancelled&) {
    if (!loop.stop.raised()) throw;
  }
  return {};
}

// Takes the loop, and then the inputs of "program".
Kernel make_repeat(const Attr& attrs) {
  return [program = attrs["program"].object<Program>()](const Call& call) {
    auto& loop = resource<RunnerLoop>(call[0]);
    return repeat_until_stopped(loop, [&] {
      run_once(*program, call.inputs.subspan(1), derive_key(loop.salt, loop.reserve(1)));
    });
  };
}

// Enqueues the elements before the first bad one, and throws its error. Where other threads go on
// from the same source, they would have read those after it, so these are enqueued too.
void enqueue_until_failure(Queue& sink, Run run, bool has_siblings) {
  Run good;
  good.reserve(run.size());
  std::exception_ptr failure;
  for (Ref& element : run) {
    try {
      sink.check(element);
      good.push_back(std::move(element));
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
      if (!has_siblings) break;
    }
  }
  if (!good.empty()) sink.enqueue(std::move(good));
  if (failure) std::rethrow_exception(failure);
}

// The usual runner reads or dequeues one element, works on it and enqueues the result. This does
// the same for as many at once as there is room for, with the pure function in its attributes.
// It takes the loop, the queue to fill, the queue to draw from, and perhaps the reader.
Kernel make_transfer(const Attr& attrs) {
  return [function = ElementFunction(attrs), with_keys = attrs["with_keys"].flag(),
          has_siblings = attrs["has_siblings"].flag()](const Call& call) {
    auto& loop = resource<RunnerLoop>(call[0]);
    auto& sink = resource<Queue>(call[1]);
    auto& source = resource<Queue>(call[2]);
    Reader* reader = call.inputs.size() > 3 ? &resource<Reader>(call[3]) : nullptr;
    const int64_t most = function.traits().heavy ? 8 * int64_t{pool::threads()} : 256;
    return repeat_until_stopped(loop, [&] {
      const int64_t count = std::clamp<int64_t>(sink.room(), 1, most);
      Run run;
      if (reader != nullptr) {
        Block records = reader->read(source, count, with_keys);
        const uint64_t first = loop.reserve(records.rows);
        Ref::append_all(std::move(records), run,
                        [&](int64_t row) { return derive_key(loop.salt, first + row); });
      } else {
        run = source.dequeue(count, Queue::Wanted::kAny);
        uint64_t number = loop.reserve(std::ssize(run));
        for (Ref& each : run) each = each.share(each.row(), derive_key(loop.salt, number++));
      }
      enqueue_until_failure(sink, function.apply(std::move(run)), has_siblings);
    });
  };
}

const Registration kStep(with_effects("run_step", make_step));
const Registration kNewLoop(with_effects("new_loop", make_resource<RunnerLoop>));
const Registration kStopLoop(with_effects("stop_loop", stateless(stop_loop)));
const Registration kRepeat(with_effects("repeat_step", make_repeat));
const Registration kTransfer(with_effects("transfer_elements", make_transfer));

}  // namespace

void note_origins(Column origins) {
  if (current_reads == nullptr) return;
  ++current_reads->count;
  current_reads->origins = std::move(origins);
}

}  // namespace feedline
