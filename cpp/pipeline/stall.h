// How an input that may wait for ever lets go of what it has already given.
#pragma once

#include <exception>

namespace feedline {

// Thrown by a stage before a long wait. Like an error that belongs to no element, it ends every
// task on its way down, so the elements before it are delivered. It is no Error: whoever consumes
// the pipeline just pulls again.
struct Stalled : std::exception {};

}  // namespace feedline
