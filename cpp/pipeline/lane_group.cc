#include "pipeline/lane_group.h"

#include <algorithm>

#include "base/finally.h"
#include "base/pool.h"
#include "pipeline/dealt_stream.h"

namespace feedline {
namespace {

constexpr size_t kMostKeptStreams = 1024;

}  // namespace

std::shared_ptr<DealtStream> LaneGroup::stream_for(const StageSetup& setup) {
  std::vector<std::shared_ptr<DealtStream>>
      dropped;  // Ending one may wait, so the lock goes first.
  const std::lock_guard lock(mutex_);
  const StreamId id(&setup.inputs, setup.scope.key, setup.scope.era);
  if (const auto found = streams_.find(id); found != streams_.end()) return found->second;
  size_t bytes = 0;
  for (const auto& [_, stream] : streams_) bytes += stream->bytes();
  while (!by_age_.empty() &&
         (by_age_.size() >= kMostKeptStreams || bytes > DealtStream::budget())) {
    dropped.push_back(std::move(streams_.extract(by_age_.front()).mapped()));
    by_age_.pop_front();
    bytes -= std::min(bytes, dropped.back()->bytes());
  }
  by_age_.push_back(id);
  return streams_[id] = std::make_shared<DealtStream>(setup);
}

Step::Function LaneGroup::limited(const StageSetup& setup, int64_t most, Step::Function step) {
  const std::lock_guard group_lock(mutex_);
  return [&permits = permits_[&setup.inputs], most, step = std::move(step)](Run& run, bool whole) {
    {
      const pool::Waiting waiting;
      std::unique_lock lock(permits.mutex);
      permits.returned.wait(lock, [&] { return permits.taken < most; });
      ++permits.taken;
    }
    const Finally give_back([&permits] {
      const std::lock_guard lock(permits.mutex);
      --permits.taken;
      permits.returned.notify_one();
    });
    return step(run, whole);
  };
}

}  // namespace feedline
