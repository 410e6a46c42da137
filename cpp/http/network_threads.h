// The threads that run exchanges. They start when needed, and anew after a fork.
#pragma once

#include <memory>

#include "http/exchange.h"

namespace feedline::http {

// Returns at once, on any thread. An exchange that is no longer wanted is dropped without an end.
void run_exchange(std::unique_ptr<Exchange> exchange);

}  // namespace feedline::http
