// The process's worker threads. They start when needed, sleep when idle, and start anew after a
// fork. Every function may be called from any thread.
#pragma once

#include <cstdint>
#include <functional>

#include "base/not_copyable.h"

namespace feedline::pool {

// How many tasks may run at once; more than the cores only while tasks block. Tasks inside a
// `Waiting` do not count.
int threads();
// Zero restores the default: FEEDLINE_THREADS, or else the cores that this process may use.
void set_threads(int count);

// Says that this process is one of `count` that load data for one rank, such as the workers of a
// PyTorch DataLoader. The default number of threads is divided among them.
void share_cores_among(int count);

// What `set_threads` was last given.
int configured_threads();

// The cores that the pool may use, however many threads it has.
int cores();

bool on_worker();

// `task` must not throw.
void submit(std::function<void()> task);

// Calls `body` for 0 to count - 1, here and on any idle workers. Rethrows the first exception.
void parallel_for(int64_t count, const std::function<void(int64_t)>& body);

// Surrounds anything that waits for other tasks, a pipe or Python. The pool runs another worker in
// this one's place meanwhile, so no core idles and nested pipelines cannot deadlock.
class Waiting : NotCopyable {
 public:
  Waiting();
  ~Waiting();

 private:
  bool gave_up_slot_;
};

}  // namespace feedline::pool
