// How an input that may wait for ever lets go of what it has already given.
#pragma once

#include <exception>

#include "base/error.h"

namespace feedline {

// Thrown by a stage before a long wait. Like an error that belongs to no element, it ends every
// task on its way down, so the elements before it are delivered. It is no Error: whoever consumes
// the pipeline just pulls again.
struct Stalled : std::exception {};

// A store's fault that may pass. Thrown, it has cost nothing: the next pull tries again.
inline bool is_outage(const Error& error) {
  return error.code == Code::kUnavailable && !error.foreign;
}

}  // namespace feedline
