// The first try of a transfer, straight from its server and without the host's help. The host says
// once how an object is asked for, and gets back each transfer that does not succeed at once.
// Any thread may use all of this.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "http/exchange.h"
#include "record/file_host.h"

namespace feedline::http {

// How to ask for any range of one object, and how the reply tells its version.
struct Route : Request {
  std::vector<std::string> marks;  // Names of headers. The first that is there counts.
  bool needs_mark = false;
  bool heeds_encoding = true;
  std::chrono::steady_clock::time_point expiry;  // Of its credentials.
};

using RoutePtr = std::shared_ptr<const Route>;
// Takes a transfer whose try has failed. It must neither block nor throw.
using HandBack = void (*)(std::weak_ptr<Transfer> transfer, RoutePtr route, Response response);

// Null if the host must be asked. It is whenever an object is opened, as its settings may be new.
RoutePtr known_route(const Transfer::Request& request);

// Returns at once. A route that succeeds is known until it expires or fails.
void try_directly(const TransferPtr& transfer, RoutePtr route, HandBack hand_back);

}  // namespace feedline::http
