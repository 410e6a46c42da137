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
#include <optional>
#include <vector>

#include "base/cancel.h"
#include "pipeline/plan.h"

namespace feedline {

class DealtStream : NotCopyable {
 public:
  // A loss, or an error of the data that belongs to no element.
  struct Event {
    Status pause;
    std::exception_ptr error;
  };
  // The position of the plan after it has given `first` elements.
  struct Bookmark {
    int64_t first = 0;
    Position position = {};
  };
  // The elements that follow a bookmark, and what came just before them.
  struct Chunk : Bookmark {
    int64_t end() const { return first + std::ssize(elements); }

    std::vector<Event> events = {};
    Run elements = {};
    bool ended = false;
    size_t bytes = 0;
  };

  // `setup` is that of a "deal" stage, in any lane.
  explicit DealtStream(const StageSetup& setup);

  // The most that may wait.
  static size_t budget();
  size_t bytes() const { return bytes_; }

  // What a lane needs next: element number `wanted`, of whose events it has had `seen`.
  struct Need {
    int64_t wanted = 0;
    size_t seen = 0;
    Bookmark start = {};  // From which a run can get there.
  };

  // Says early what the lane in that `place` needs, so that one run can serve all restored lanes.
  void join(size_t place, const Need& need);
  // Calls `take` with the chunk that has the element, a further event or the end. `take` takes what
  // is the lane's, and brings `need` up to date. Otherwise this pauses, or throws an error that is
  // not the data's.
  Status read(size_t place, const Need& need, int64_t want,
              const std::function<void(Chunk&)>& take);
  void leave(size_t place);

 private:
  // A lane of the rank. Until it joins, it is taken to need everything.
  struct Member {
    int64_t wanted() const { return need ? need->wanted : 0; }

    std::optional<Need> need;
    int64_t reached = 0;  // It has taken its elements before this number out of the chunks.
    bool has_left = false;
  };
  struct Reader {
    Epochs epochs;
    Input input;
    std::deque<Chunk> chunks;  // The last has no elements yet.
    size_t bytes = 0;
  };

  // The one that has got furthest, of those that have not dropped that element.
  Reader* reader_for(int64_t wanted);
  Reader& start_reader(const Need& need);
  std::unique_lock<std::mutex> lock();
  Status pull_chunk(Reader& reader, int64_t want);
  void drop_unneeded();

  std::shared_ptr<const Plan> plan_;
  Scope scope_;
  Epochs first_epochs_;
  CancelFlag* cancel_;
  std::atomic<size_t> bytes_{0};

  std::mutex mutex_;
  std::vector<Member> members_;
  std::list<Reader> readers_;
};

}  // namespace feedline
