// How a stage consumes its input: it can look at elements before it takes them, and close it early.
#pragma once

#include <algorithm>
#include <span>

#include "pipeline/stage.h"

namespace feedline {

class Input {
 public:
  Input() = default;
  explicit Input(StagePtr stage) : stage_(std::move(stage)) {}
  // Has only these elements.
  explicit Input(Run run) { held_.refill() = std::move(run); }

  // As `Stage::pull` and `Stage::skip`. The elements in hand come first.
  Status pull(Run& out, int64_t want) {
    return held_.empty() && stage_ ? stage_->pull(out, want) : held_.give(out, want);
  }
  Status skip(int64_t count) {
    if (held_.empty()) return stage_ ? stage_->skip(count) : Status();
    count = std::min(count, held_.size());
    held_.take_in_place(count);
    return count;
  }

  // Skips until `done`, which it counts up, reaches `goal`, or until a pause or the end.
  Status skip_until(int64_t goal, int64_t& done) {
    while (done < goal) {
      Status status = skip(goal - done);
      if (!status) return status;
      done += status.count;
    }
    return done;
  }

  // Counts the elements in hand. Only if there are none does it pull, once, for up to `want`.
  Status peek(int64_t want) {
    if (!held_.empty() || !stage_) return held_.size();
    return stage_->pull(held_.refill(), std::min(want, kLongestRun));
  }
  // The same, but it also takes all that the stage has made already.
  Status peek_all(int64_t want) { return peek(std::max(want, made())); }
  // As `Stage::in_hand`.
  int64_t made() const { return held_.empty() && stage_ ? stage_->in_hand() : held_.size(); }
  std::span<Ref> in_hand() { return held_.items(); }

  Ref take() { return std::move(*held_.take_in_place(1)); }
  void take(int64_t count, Run& out) { held_.give(out, count); }

  // As of the last element that was taken.
  Position position() const {
    return stage_ ? stage_->position().before(held_.size()) : last_position_;
  }
  Tally tally() const {
    Tally found = stage_ ? stage_->tally() : last_tally_;
    found.elements -= stage_ ? held_.size() : 0;
    return found;
  }

  // Drops the stage and all that is in hand, which stops whatever reads ahead for it. The input
  // then reports its end, and keeps its position.
  void close() { close_at(position()); }
  void close_at(Position position) {
    last_tally_ = tally();
    last_position_ = std::move(position);
    held_ = {};
    stage_.reset();
  }
  bool is_open() const { return stage_ != nullptr; }

 private:
  StagePtr stage_;
  RunQueue held_;
  Position last_position_;
  Tally last_tally_;
};

}  // namespace feedline
