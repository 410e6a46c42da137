// Lets Ctrl-C end a wait on a thread that the host language has called into the core.
#pragma once

#include <atomic>
#include <chrono>

#include "base/cancel.h"

namespace feedline {

// The longest that a thread should sleep between two calls of check_interrupted.
constexpr std::chrono::milliseconds kBetweenInterruptChecks{40};

// Set by the bindings. It runs the host's signal handlers, and throws what they raise.
inline std::atomic<void (*)()> run_signal_handlers{nullptr};

// Every wait that may last for ever calls this. Throws if the work was cancelled or interrupted.
inline void check_interrupted() {
  check_cancelled();
  // Asking the host takes its lock, which a busy pipe should not wait for after each read.
  thread_local std::chrono::steady_clock::time_point due;
  const auto now = std::chrono::steady_clock::now();
  if (now < due) return;
  due = now + kBetweenInterruptChecks;
  if (const auto run = run_signal_handlers.load()) run();
}

}  // namespace feedline
