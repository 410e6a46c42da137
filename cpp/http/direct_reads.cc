#include "http/direct_reads.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <mutex>
#include <optional>

#include "base/fork.h"
#include "http/network_threads.h"
#include "record/latency.h"
#include "record/version_tag.h"

namespace feedline::http {
namespace {

class KnownRoutes {
 public:
  RoutePtr find(const Transfer::Request& request) {
    const std::lock_guard lock(mutex_);
    const auto found = routes_.find({request.path, request.access});
    const bool is_good = found != routes_.end() && Clock::now() < found->second->expiry;
    return is_good ? found->second : nullptr;
  }

  void add(const Transfer::Request& request, const RoutePtr& route) {
    const std::lock_guard lock(mutex_);
    RoutePtr& known = routes_[{request.path, request.access}];
    if (!known || known->expiry < route->expiry) known = route;
    if (routes_.size() <= 2 * size_after_sweep_) return;
    std::erase_if(routes_, [now = Clock::now()](auto& each) { return each.second->expiry < now; });
    size_after_sweep_ = routes_.size();
  }

  void remove(const Transfer::Request& request, const RoutePtr& route) {
    const std::lock_guard lock(mutex_);
    const auto found = routes_.find({request.path, request.access});
    if (found != routes_.end() && found->second == route) routes_.erase(found);
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, RoutePtr> routes_;
  size_t size_after_sweep_ = 0;
};

// Nothing unless it is just the range that was asked for, described in the usual way.
std::optional<FileFacts> version_in(const Response& response, const Route& route, ByteRange range) {
  const uint64_t count = response.body.bytes.size();
  if (response.status != 206 || response.end != Response::End::kComplete || count == 0) return {};
  const uint64_t end = range.offset + count;
  const std::string start = join_text("bytes ", range.offset, "-", end - 1, "/");
  const std::string_view said = response.header("content-range");
  if (!said.starts_with(start)) return {};
  uint64_t size = 0;
  const char* const last = said.data() + said.size();
  if (std::from_chars(said.data() + start.size(), last, size).ptr != last) return {};
  if (end != std::min(size, range.offset + range.size)) return {};

  const std::string_view encoding = route.heeds_encoding ? response.header("content-encoding") : "";
  if (!encoding.empty() && encoding != "identity" && encoding != "gzip") return {};
  std::string_view mark;
  for (const std::string& name : route.marks) mark = mark.empty() ? response.header(name) : mark;
  if (mark.empty() && route.needs_mark) return {};
  return hosted_version(size, mark, encoding == "gzip");
}

void end_try(const TransferPtr& transfer, const RoutePtr& route, Response response,
             HandBack hand_back) {
  const Transfer::Request& request = transfer->request();
  const std::optional<FileFacts> version = version_in(response, *route, request.range);
  if (version && *version == request.version.value_or(*version)) {
    note_latency(response.latency);
    per_process<KnownRoutes>().add(request, route);
    transfer->complete({std::move(response.body), *version});
    return;
  }
  if (response.status != 206) per_process<KnownRoutes>().remove(request, route);
  hand_back(transfer, route, std::move(response));
}

}  // namespace

RoutePtr known_route(const Transfer::Request& request) {
  return request.version ? per_process<KnownRoutes>().find(request) : nullptr;
}

void try_directly(const TransferPtr& transfer, RoutePtr route, HandBack hand_back) {
  const std::weak_ptr<Transfer> weak = transfer;
  const auto on_end = [weak, route, hand_back](Response response) {
    if (const TransferPtr held = weak.lock()) end_try(held, route, std::move(response), hand_back);
  };
  run_exchange(
      std::make_unique<Exchange>(std::move(route), transfer->request().range,
                                 Exchange::Callbacks{[weak] { return !weak.expired(); }, on_end}));
}

}  // namespace feedline::http
