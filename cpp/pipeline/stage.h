// A running stage of a pipeline: a pull iterator over references. One thread at a time calls a
// stage, though not always the same one. Stages choose and order elements; work on their values is
// done by work.cc, on the pool.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <span>

#include "base/not_copyable.h"
#include "tensor/block.h"

namespace feedline {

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

  // How many elements are made already, so that pulling them early has no effect.
  virtual int64_t in_hand() const { return 0; }

 protected:
  // Does the work of `pull`, which counts what it appends, and takes nothing for the end. So its
  // result matters only if it is a pause. It may pause or throw after appending: the elements are
  // then delivered first.
  // Once it has elements to give, it should return rather than pull its input again. A new epoch of
  // an input then starts a new run, which keeps epoch numbers independent of read-ahead.
  virtual Status fill(Run& out, int64_t want) = 0;

  // Does the work of `skip`. That is also how a position is restored, so a stage that can do it
  // without making the elements overrides this.
  virtual Status discard(int64_t count);

  // Where its time is counted. May be null.
  Meter* meter() const { return meter_; }
  // Says about how much memory the elements that it now holds take.
  void report_memory(size_t bytes);

 private:
  // Whether the answer to the next call is known already.
  bool has_answer() const { return ended_ || postponed_pause_.paused || postponed_error_; }
  Status take_answer();

  Meter* meter_;
  int64_t reported_bytes_ = 0;
  Status postponed_pause_;
  std::exception_ptr postponed_error_;
  bool ended_ = false;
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
