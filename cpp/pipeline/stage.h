// A running stage of a pipeline: a pull iterator over references. One thread at a time calls a
// stage, though not always the same one. Stages choose and order elements; work on their values is
// done by work.cc, on the pool.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <span>

#include "base/not_copyable.h"
#include "pipeline/cursor.h"
#include "tensor/block.h"

namespace feedline {

struct Epochs;
struct Loss;
struct Meter;

// What came of a `pull` or a `skip`: some elements, a pause, or the end.
//
// A pause gives no element. Each stage hands it on in its turn, so the elements before it are
// delivered, and the consumer then repeats its call. A source pauses before a long wait, and
// `ignore_errors` pauses to report each loss.
struct [[nodiscard]] Status {
  // That many elements. With none, it is the end.
  Status(int64_t elements = 0) : count(elements) {}
  static Status pause(std::shared_ptr<const Loss> lost = nullptr) {
    Status status;
    status.paused = true;
    status.loss = std::move(lost);
    return status;
  }
  // A pause that says that the next element only pads a rank's share.
  static Status announce_padding() {
    Status status = pause();
    status.before_padding = true;
    return status;
  }

  // Whether there are elements.
  explicit operator bool() const { return count > 0; }
  bool ended() const { return count == 0 && !paused; }

  int64_t count;
  bool paused = false;
  bool before_padding = false;
  std::shared_ptr<const Loss> loss;
};

// A fault that may go away, and has cost no element: the next pull tries again.
inline bool is_transient(const Error& error) {
  return error.code == Code::kUnavailable && !error.foreign;
}
bool is_transient(const std::exception_ptr& thrown);

// Why a saved position cannot be reached. No later stage may skip such an error.
struct LostPosition : Error {
  explicit LostPosition(Error cause) : Error(std::move(cause)) { blame = Blame::kOther; }
};
std::exception_ptr unskippable(Error error);
// Whether a restore may take it for one that the saved iteration has delivered.
bool may_have_been_delivered(const Error& error);
[[noreturn]] void refuse_early_end();

// What a stage has given since it was started.
struct Tally {
  int64_t elements = 0;
  int64_t faults = 0;  // Errors that belonged to no element.
  int64_t epochs = 0;  // Calls during which an epoch began.
};

class Stage : NotCopyable {
 public:
  Stage();
  virtual ~Stage();

  // Appends 1 to `want` elements to `out`, or pauses, or reports the end, as it then does for ever.
  // A bad element is appended like any other (Ref::failed). An error that belongs to no element,
  // such as a cut file, is thrown in its turn, and the stage can then be pulled again.
  Status pull(Run& out, int64_t want);

  // Drops up to `count` elements, as one `pull` would give them. After a pause or an error, the
  // next call must be the same, since the stage may have skipped part of the way.
  Status skip(int64_t count);

  // How many elements may be asked for at once with no more waiting, work or effects than one would
  // take, because they are made already or are made together. The pull may give fewer.
  virtual int64_t in_hand() const { return 0; }

  // Where it is. That is exact right after it has given an element, or its end.
  const Position& position() const { return position_; }
  const Tally& tally() const { return tally_; }

  // Says that it was made from the cursor of `position`. The first call then skips the rest of the
  // way. This does nothing to a stage that has called `mark`, and so has seen to that itself.
  void start_at(const Position& position, const Epochs* epochs);
  // Makes the first call pass over that many elements, and at most that many errors among them.
  void pass_over(int64_t elements, int64_t faults);

 protected:
  // Does the work of `pull`, which counts what it appends, and takes nothing for the end. So its
  // result matters only if it is a pause. It may pause or throw after appending: the elements are
  // then delivered first.
  // Once it has elements to give, it should return rather than pull its input again. A new epoch of
  // an input then starts a new run, which keeps epoch numbers independent of read-ahead.
  virtual Status fill(Run& out, int64_t want) = 0;

  // Does the work of `skip`. A stage that can do it without making the elements overrides this.
  virtual Status discard(int64_t count);

  // Says that the elements which this call gives, and all later ones, follow `position`.
  //
  // A stage with a state of its own passes a new cursor now and then, and reads it back in its
  // constructor. One without, such as a filter, passes its input's position with each run. It also
  // starts its input at its own position, and marks that. So a saved position does not depend on
  // how the planner has arranged the work.
  void mark(Position position);
  // The same for the position after the elements of `status`, which it returns. `position` is
  // called only if there are some. Its result must be exact within them too, as that of `in_step`
  // is.
  template <typename After>
  Status mark_after(Status status, const After& position) {
    if (!status) return status;
    mark(position());
    position_.skip -= status.count;
    return status;
  }
  // Whether the start of this call is a good time for a new cursor: it has given that many elements
  // since the last one, and no error after them.
  bool cursor_is_due(int64_t elements) const {
    return gave_elements_ && position_.skip >= elements;
  }

  // Where its time is counted. May be null.
  Meter* meter() const { return meter_; }
  // Says about how much memory the elements that it now holds take.
  void report_memory(size_t bytes);

 private:
  // Whether the answer to the next call is known already.
  bool has_answer() const { return ended_ || postponed_pause_.paused || postponed_error_; }
  Status take_answer();
  Status pull_now(Run& out, int64_t want);
  Status skip_now(int64_t count) { return has_answer() ? take_answer() : discard(count); }
  template <typename Call>
  Status tallied(const Call& call);
  Status catch_up();
  uint64_t epoch_changes() const;

  Meter* meter_;
  int64_t reported_bytes_ = 0;
  Status postponed_pause_;
  std::exception_ptr postponed_error_;
  bool ended_ = false;

  Position position_;
  Tally tally_;
  const Epochs* epochs_ = nullptr;
  uint64_t changes_at_mark_ = 0;
  bool is_placed_ = false;
  bool gave_elements_ = false;
  // What is still to be passed over, and why that has failed.
  Tally owed_;
  bool is_catching_up_ = false;
  std::exception_ptr lost_;
};

using StagePtr = std::unique_ptr<Stage>;

// The most that is pulled at once where the need is open-ended.
inline constexpr int64_t kLongestRun = 4096;

// Elements in hand, to be given out in order.
class RunQueue {
 public:
  bool empty() const { return next_ == run_.size(); }
  int64_t size() const { return static_cast<int64_t>(run_.size() - next_); }
  std::span<Ref> items() { return std::span(run_).subspan(next_); }
  // The first of the next `count`, which are to be moved out.
  Ref* take_in_place(int64_t count) { return &run_[std::exchange(next_, next_ + count)]; }
  // Empties it, and returns the run that is to hold the next elements.
  Run& refill() {
    run_.clear();
    next_ = 0;
    return run_;
  }
  // Returns how many it gave.
  int64_t give(Run& out, int64_t want);

 private:
  Run run_;
  size_t next_ = 0;
};

}  // namespace feedline
