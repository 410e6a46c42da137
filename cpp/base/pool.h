// The process's worker threads. They start when needed, sleep when idle, and start anew after a
// fork. Every function may be called from any thread.
#pragma once

#include <cstdint>
#include <functional>

namespace feedline::pool {

// How many tasks may run at once; more than the cores only while tasks block. Tasks inside a
// `Waiting` do not count.
int threads();
// Zero restores the default: FEEDLINE_THREADS, or else the cores that this process may use.
void set_threads(int count);

bool on_worker();

// `task` must not throw.
void submit(std::function<void()> task);

// Calls `body` for 0 to count - 1, here and on any idle workers. Rethrows the first exception.
void parallel_for(int64_t count, const std::function<void(int64_t)>& body);

// Surrounds anything that waits for other tasks, a pipe or Python. Another thread takes this one's
// place meanwhile, so no core idles and the pool cannot deadlock.
class Waiting {
 public:
  Waiting();
  ~Waiting();
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;

 private:
  bool gave_up_seat_;
};

}  // namespace feedline::pool
