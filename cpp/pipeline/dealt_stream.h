// One epoch of a plan whose elements are dealt out to lanes. Any thread may use it.
//
// The lanes of a rank share one run of the plan, and what it has given waits here for the slower
// ones. If too much is waiting, the oldest is dropped, and a lane that still needs it starts a run
// of its own. Every run gives the same elements, so sharing changes nothing but the speed.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "pipeline/plan.h"

namespace feedline {

class DealtStream : NotCopyable {
 public:
  // A loss, or an error of the data that belongs to no element.
  struct Event {
    Status pause;
    std::exception_ptr error;
  };
  // The elements from number `first` on, and what came just before them.
  struct Chunk {
    int64_t end() const { return first + std::ssize(elements); }

    int64_t first = 0;
    std::vector<Event> events = {};
    Run elements = {};
    bool ended = false;
    size_t bytes = 0;
  };
  // Takes from a chunk what is the lane's. Returns the number of the next element that it needs.
  using Take = std::function<int64_t(Chunk&)>;

  // `setup` is that of a "deal" stage, in any lane.
  explicit DealtStream(const StageSetup& setup);

  // The most that may wait.
  static size_t budget();
  size_t bytes() const { return bytes_; }

  // For the lane in that `place`, which needs element number `wanted` next and has had `seen` of
  // the events before it. Calls `take` with the chunk that has the element, a further event or the
  // end. Otherwise it pauses, or throws an error that is not the data's.
  Status read(size_t place, int64_t wanted, size_t seen, int64_t want, const Take& take);
  // The lane needs no more.
  void leave(size_t place);

 private:
  struct Reader {
    Epochs epochs;
    Input input;
    std::deque<Chunk> chunks;  // The last has no elements yet.
  };

  // The one that has got furthest, of those that have not dropped that element.
  Reader* reader_for(int64_t wanted);
  Reader& start_reader();
  Status pull_chunk(Reader& reader, int64_t want);
  void drop_unneeded();

  std::shared_ptr<const Plan> plan_;
  Scope scope_;
  Epochs first_epochs_;
  CancelFlag* cancel_;
  std::atomic<size_t> bytes_{0};
  std::vector<std::atomic<int64_t>> wanted_;  // By each lane of the rank.

  std::mutex mutex_;
  std::list<Reader> readers_;
};

}  // namespace feedline
