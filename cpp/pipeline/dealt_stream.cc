#include "pipeline/dealt_stream.h"

#include <algorithm>

#include "base/limits.h"
#include "base/pool.h"
#include "base/random.h"
#include "pipeline/lane_group.h"

namespace feedline {
namespace {

size_t bytes_held_by(const Run& run) {
  Footprint footprint;
  for (const Ref& ref : run) ref.add_to(footprint);
  return footprint.heap_bytes + run.size() * sizeof(Ref);
}

}  // namespace

DealtStream::DealtStream(const StageSetup& setup)
    : plan_(setup.inputs.at(0)),
      scope_(setup.scope),
      first_epochs_(*setup.scope.epochs),
      cancel_(&setup.scope.lane.group->cancel()),
      members_(setup.scope.lane.group->size()) {
  // Nothing that differs between the lanes may reach the plan. It counts its epochs as usual, from
  // numbers that are far from those of any other epoch of the lanes.
  scope_.lane = {};
  scope_.repeated = 0;
  if (scope_.repetition > 0) scope_.call = scope_.first_call();
  first_epochs_.follow_keys = false;
  for (const Attr& counter : setup.attrs["begins"].list()) {
    if (counter.is_none()) continue;
    uint64_t& begun = first_epochs_.begun.at(counter.integer());
    if (begun > 0 || scope_.repetition > 0) begun = distant_epoch(begun, scope_.repetition);
  }
}

size_t DealtStream::budget() { return memory_limit.get() / 4; }

std::unique_lock<std::mutex> DealtStream::lock() {
  std::unique_lock held(mutex_, std::try_to_lock);
  if (!held) {
    const pool::Waiting waiting;
    held.lock();
  }
  return held;
}

void DealtStream::join(size_t place, const Need& need) {
  const auto held = lock();
  members_[place].need = need;
  members_[place].has_left = false;
}

Status DealtStream::read(size_t place, const Need& need, int64_t want,
                         const std::function<void(Chunk&)>& take) {
  const auto held = lock();
  const WorkingFor all_lanes(cancel_);
  Member& member = members_[place];
  // A restore may start a lane again, further back.
  if (need.wanted < member.reached) readers_.clear();
  member = {need, need.wanted};
  while (true) {
    Reader* found = reader_for(need.wanted);
    Reader& reader = found != nullptr ? *found : start_reader(need);
    const auto later = std::ranges::upper_bound(reader.chunks, need.wanted, {}, &Chunk::first);
    Chunk& chunk = *std::prev(later);
    const bool has_event = chunk.first == need.wanted && need.seen < chunk.events.size();
    if (has_event || need.wanted < chunk.end() || chunk.ended) {
      take(chunk);
      member = {need, need.wanted};
      return {};
    }
    drop_unneeded();
    if (Status status = pull_chunk(reader, want); status.paused) return status;
  }
}

void DealtStream::leave(size_t place) {
  const auto held = lock();
  members_[place].has_left = true;
  drop_unneeded();
}

DealtStream::Reader* DealtStream::reader_for(int64_t wanted) {
  Reader* furthest = nullptr;
  for (Reader& reader : readers_) {
    if (reader.chunks.front().first > wanted) continue;
    if (furthest == nullptr || reader.chunks.back().first > furthest->chunks.back().first) {
      furthest = &reader;
    }
  }
  return furthest;
}

DealtStream::Reader& DealtStream::start_reader(const Need& need) {
  const Bookmark* start = &need.start;
  for (const Member& other : members_) {
    const bool is_waiting = other.need && !other.has_left && reader_for(other.wanted()) == nullptr;
    if (is_waiting && other.need->start.first < start->first) start = &other.need->start;
  }
  std::list<Reader> added(1);
  Reader& reader = added.back();
  reader.epochs = first_epochs_;
  reader.input = Input(plan_->start(scope_.counting_in(&reader.epochs), start->position));
  reader.chunks.push_back({*start});
  readers_.splice(readers_.end(), added);
  return reader;
}

Status DealtStream::pull_chunk(Reader& reader, int64_t want) {
  Chunk& chunk = reader.chunks.back();
  try {
    Status status = reader.input.pull(chunk.elements, want);
    if (status.paused && !status.loss) return status;
    if (status.paused) chunk.events.push_back({status, nullptr});
    chunk.ended = status.ended();
  } catch (const Error& error) {
    if (error.blame != Blame::kData) throw;
    chunk.events.push_back({{}, std::current_exception()});
  }
  if (chunk.ended) reader.input.close();
  if (chunk.elements.empty()) return {};
  chunk.bytes = bytes_held_by(chunk.elements);
  reader.bytes += chunk.bytes;
  reader.chunks.push_back({{chunk.end(), reader.input.position()}});
  return {};
}

void DealtStream::drop_unneeded() {
  int64_t least = INT64_MAX;
  std::vector<const Reader*> used;
  for (const Member& member : members_) {
    if (member.has_left) continue;
    least = std::min(least, member.wanted());
    used.push_back(reader_for(member.wanted()));
  }
  readers_.remove_if([&](const Reader& each) { return std::ranges::count(used, &each) == 0; });
  size_t bytes = 0;
  for (Reader& reader : readers_) {
    // The newest elements always stay, or lanes would keep restarting each other's runs.
    const auto is_too_much = [&] {
      return reader.chunks.size() > 2 && reader.bytes > budget() / readers_.size();
    };
    while (reader.chunks.size() > 1 && (reader.chunks.front().end() <= least || is_too_much())) {
      reader.bytes -= reader.chunks.front().bytes;
      reader.chunks.pop_front();
    }
    bytes += reader.bytes;
  }
  bytes_ = bytes;
}

}  // namespace feedline
