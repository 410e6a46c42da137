// Gives one of several disjoint shares of its input, for `shard`, `distribute` and loader workers.
//
// The input is cut into *rounds*, which have a *share* for each of "num_shards". A share is one
// element or, where the planner has moved this stage ahead of a batch, the "group" of elements that
// will make one batch. The stage gives share number "index" of each round.
//
// With a "remainder" rule it reads a whole round before it gives its share, so at each step all
// ranks have begun the same epochs and met the same cut files.
#include <algorithm>

#include "pipeline/plan.h"
#include "tensor/holding.h"

namespace feedline {
namespace {

// The position after an element of ours, worked out from the one after the input's last run.
struct ShardCursor final : Cursor {
  ShardCursor(Position input, int64_t input_ahead, int64_t place_in_round, int64_t step)
      : Cursor("shard", {place_in_round}, {std::move(input)}), ahead(input_ahead), stride(step) {}

  Position settle(const Position& position) const override {
    const int64_t back = std::max<int64_t>(-position.skip, 0);
    if (back > 0 && stride == 0) fail(Code::kInternal, "A position lies within a share.");
    Cursor plain = *this;
    plain.inputs[0] = inputs[0].before(ahead + back * stride);
    // Within a share, each element has its own place.
    if (stride == 1 && numbers[0] > 0) plain.numbers[0] -= back;
    return plain.settle(position.before(-back));
  }

  int64_t ahead;   // How far the input was beyond our element, or beyond its round if we wait.
  int64_t stride;  // From one of our elements in the run to the next, or 0 if they are one share.
};

class Shard final : public Stage {
 public:
  explicit Shard(const StageSetup& setup)
      : index_(setup.attrs["index"].integer()),
        shards_(setup.attrs["num_shards"].integer()),
        share_(setup.attrs["group"].is_none() ? 1 : setup.attrs["group"].integer()),
        drops_short_share_(setup.attrs["drop_remainder"].flag()),
        waits_(!setup.attrs["remainder"].is_none()),
        masks_(waits_ && setup.attrs["remainder"].text() == "mask"),
        pads_(masks_ || (waits_ && setup.attrs["remainder"].text() == "pad")),
        drops_(waits_ && setup.attrs["remainder"].text() == "drop"),
        sifts_(share_ == 1 && (!waits_ || shards_ <= kFewRanks) && !setup.attrs["costly"].flag()) {
    if (index_ < 0 || index_ >= shards_) {
      invalid("shard needs 0 <= index < num_shards, but got index ", index_, " of ", shards_, ".");
    }
    if (share_ < 1 || __builtin_mul_overflow(shards_, share_, &round_)) {
      invalid("Cannot deal groups of ", share_, " elements to ", shards_, " shards.");
    }
    first_ = index_ * share_;
    SavedCursor saved = setup.saved("shard");
    at_ = saved.number(0, waits_ ? 0 : round_) % round_;
    past_first_round_ = static_cast<bool>(saved);
    if (saved && pads_ && first_ > 0) {
      first_epochs_ = *setup.scope.epochs;
      first_round_ = Input(setup.inputs.at(0)->start(setup.scope.counting_in(&first_epochs_)));
    }
    input_ = Input(setup.start_input(saved.input()));
  }

 private:
  // For more ranks than this, skipping is cheaper than looking at each reference. So it is
  // for any number if the input is "costly": it works on an element when that is pulled.
  static constexpr int64_t kFewRanks = 8;

  struct Share {
    int64_t first = 0;
    int64_t size = 0;
  };

  Status fill(Run& out, int64_t want) override {
    const size_t before = out.size();
    while (ready_.empty() && out.size() == before && input_.is_open()) {
      const bool needs_padding = pads_ && !past_first_round_;
      Status status = sifts_ && !needs_padding ? sift(out, want) : step(out, want);
      if (status.paused) return status;
      if (!status.ended()) continue;
      if (status = read_padding_again(); status.paused) return status;
      finish();
    }
    if (std::exchange(announces_, false)) return Status::announce_padding();
    // A share of several elements is for one batch, so only its end needs a cursor.
    const int64_t given = ready_.give(out, want);
    return waits_ && ready_.empty() && input_.is_open() ? marked(given, 0, 0, 0) : given;
  }

  Status discard(int64_t count) override {
    if (waits_) return discard_rounds(count);
    while (true) {
      Status status = input_.skip(distance_to(count));
      if (!status) return status;
      const uint64_t reached = static_cast<uint64_t>(at_) + status.count;
      const uint64_t own = own_before(reached) - own_before(at_);
      at_ = static_cast<int64_t>(reached % round_);
      if (own > 0) return marked(static_cast<int64_t>(own), 0, at_, 1);
    }
  }

  Status discard_rounds(int64_t count) {
    const bool between_rounds = input_.is_open() && past_first_round_ && at_ == 0 && ready_.empty();
    if (!between_rounds || count < share_) return Stage::discard(std::min(count, share_));
    const int64_t goal = std::min(count / share_, INT64_MAX / round_) * round_;
    while (skipped_ == 0 || skipped_ % round_ != 0) {
      Status status = input_.skip(skipped_ == 0 ? goal : round_ - skipped_ % round_);
      if (status.paused) return status;
      if (status.ended()) break;
      skipped_ += status.count;
    }
    const int64_t skipped = std::exchange(skipped_, 0);
    if (skipped > 0 && skipped % round_ == 0) return marked(skipped / round_ * share_, 0, 0, 1);
    input_.close();
    return skipped / round_ * share_ + last_share(skipped % round_).size;
  }

  Status marked(int64_t count, int64_t ahead, int64_t place, int64_t stride) {
    return mark_after(
        count, [&] { return position_at<ShardCursor>(input_.position(), ahead, place, stride); });
  }

  // After a restore, the first round is needed only if it comes to padding.
  Status read_padding_again() {
    const bool is_needed = at_ > 0 && last_share(at_).first != first_;
    while (is_needed && first_round_.is_open() && std::ssize(padding_) < first_) {
      try {
        Status status = first_round_.pull(padding_, first_ - std::ssize(padding_));
        if (status.paused && !status.loss) return status;
        if (status.ended()) refuse_early_end();
      } catch (const Error& error) {
        // What the data is to blame for was met in the first round too.
        if (error.blame != Blame::kData) throw;
      }
    }
    first_round_.close();
    return {};
  }

  // How many of our elements come before that position, which counts from the start of this round.
  uint64_t own_before(uint64_t position) const {
    const auto within = static_cast<int64_t>(position % round_);
    return position / round_ * share_ + std::clamp<int64_t>(within - first_, 0, share_);
  }

  // How many elements of the input hold our next `count`, or fewer if that would overflow.
  int64_t distance_to(int64_t count) const {
    count = std::min(count, (INT64_MAX / round_ - 1) * share_ + 1);
    const uint64_t last = own_before(at_) + count - 1;
    return static_cast<int64_t>(last / share_ * round_ + first_ + last % share_ + 1 - at_);
  }

  // Pulls many rounds at once, and picks out our elements.
  Status sift(Run& out, int64_t want) {
    want = std::min(want, kLongestRun);
    Status status = input_.pull(
        pulled_, waits_ ? want * round_ - at_ : std::min(distance_to(want), kLongestRun));
    if (!status) return status;
    const size_t before = out.size();
    move_last(own_, out);
    const int64_t to_first = first_ - at_ + (at_ > first_ ? round_ : 0);
    for (uint64_t at = to_first; at < pulled_.size(); at += round_) {
      out.push_back(std::move(pulled_[at]));
    }
    const uint64_t reached = at_ + pulled_.size();
    past_first_round_ = past_first_round_ || reached >= static_cast<uint64_t>(round_);
    at_ = static_cast<int64_t>(reached % round_);
    if (waits_ && at_ > first_) move_last(out, own_);
    Ref::release_all(pulled_);
    const int64_t place = waits_ ? 0 : (first_ + 1) % round_;
    const auto given = static_cast<int64_t>(out.size() - before);
    static_cast<void>(marked(given, at_ - place + (at_ < place ? round_ : 0), place, round_));
    return status;
  }

  static void move_last(Run& from, Run& to) {
    if (from.empty()) return;
    to.push_back(std::move(from.back()));
    from.pop_back();
  }

  // Moves on within a round. The shares of others are skipped, so no work is done on them.
  Status step(Run& out, int64_t want) {
    const int64_t left = first_ + share_ - at_;
    Status status;
    if (left <= 0) {
      status = input_.skip(round_ - at_ + (waits_ ? 0 : first_));
    } else if (at_ >= first_ && !waits_) {
      status = input_.pull(out, std::min(want, left));
      status = status ? marked(status.count, 0, at_ + status.count, 1) : status;
    } else if (at_ >= first_) {
      status = input_.pull(own_, left);
      if (status.count < left) holding_.add_and_trim(own_, status.count);
    } else if (pads_ && !past_first_round_) {
      status = input_.pull(padding_, first_ - at_);
      holding_.add_and_trim(padding_, status.count);
    } else {
      status = input_.skip(first_ - at_);
    }
    at_ += status.count;
    if (at_ >= round_) {
      at_ -= round_;
      past_first_round_ = true;
      holding_.clear();
      ready_.refill() = std::exchange(own_, {});
    }
    return status;
  }

  void finish() {
    input_.close();
    if (!waits_) return;
    const Share last = last_share(at_);
    Run& run = ready_.refill();
    if (last.size > 0 && last.first == first_) {
      run = std::move(own_);
    } else {
      for (int64_t at = last.first; at < last.first + last.size; ++at) {
        run.push_back(std::move(padding_.at(at)));
      }
      announces_ = masks_ && last.size > 0;
    }
    own_.clear();
    padding_.clear();
  }

  // What this rank gets if the last round has only `count` elements. It lies in that round if it is
  // the rank's own share, and else in the first.
  Share last_share(int64_t count) const {
    if (drops_short_share_) count -= count % share_;
    const int64_t shares = count / share_ + (count % share_ > 0 ? 1 : 0);
    const auto share_of = [&](int64_t index) -> Share {
      return {index * share_, std::min(share_, count - index * share_)};
    };
    if (shares == 0 || (drops_ && shares < shards_)) return {};
    if (index_ < shares) return share_of(index_);
    if (!pads_) return {};
    return past_first_round_ ? Share{(index_ - shares) * share_, share_}
                             : share_of(index_ % shares);
  }

  int64_t index_;
  int64_t shards_;
  int64_t share_;
  int64_t round_ = 0;
  int64_t first_ = 0;  // Where our share begins in a round.
  bool drops_short_share_;
  bool waits_;  // For the end of each round.
  bool masks_;
  bool pads_;
  bool drops_;
  bool sifts_;
  Input input_;
  Epochs first_epochs_;
  Input first_round_;

  int64_t at_ = 0;       // Elements of this round that have gone by.
  int64_t skipped_ = 0;  // By an unfinished `discard_rounds`.
  bool past_first_round_ = false;
  bool announces_ = false;  // That what is ready is padding.
  Run padding_;             // The first round's shares before ours.
  Run own_;                 // Our share of this round, while it waits.
  Holding holding_{Holding::Users::kAll};
  Run pulled_;
  RunQueue ready_;
};

const StageRegistration kShard("shard", make_stage<Shard>);

}  // namespace
}  // namespace feedline
