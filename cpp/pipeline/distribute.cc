// Deals elements to ranks in turn.
//
// A *round* has a *share* for each rank. A share is one element or, where the planner has moved
// this stage ahead of a batch, the "group" of elements that will make one batch. Every rank goes
// through a whole round before it gives its share, so at each step all have begun the same passes
// and met the same cut files.
#include <algorithm>

#include "pipeline/plan.h"
#include "tensor/holding.h"

namespace feedline {
namespace {

class Distribute final : public Stage {
 public:
  explicit Distribute(const StageSetup& setup)
      : rank_(setup.attrs["rank"].integer()),
        ranks_(setup.attrs["world_size"].integer()),
        share_(setup.attrs["group"].is_none() ? 1 : setup.attrs["group"].integer()),
        drops_short_share_(setup.attrs["drop_remainder"].flag()),
        pads_(setup.attrs["remainder"].text() == "pad"),
        drops_(setup.attrs["remainder"].text() == "drop"),
        sifts_(share_ == 1 && ranks_ <= kFewRanks && !setup.attrs["costly"].flag()),
        input_(setup.start_input()) {
    if (rank_ < 0 || rank_ >= ranks_ || share_ < 1 ||
        __builtin_mul_overflow(ranks_, share_, &round_)) {
      invalid("Cannot distribute groups of ", share_, " to rank ", rank_, " of ", ranks_, ".");
    }
  }

  int64_t skip(int64_t count) override {
    const bool between_rounds = input_ && past_first_round_ && at_ == 0 && ready_.empty();
    if (!between_rounds || count < share_) return Stage::skip(std::min(count, share_));
    const int64_t goal = std::min(count / share_, INT64_MAX / round_) * round_;
    // If the input throws, `passed_` stays for the next call.
    while (passed_ == 0 || passed_ % round_ != 0) {
      const int64_t skipped = input_->skip(passed_ == 0 ? goal : round_ - passed_ % round_);
      if (skipped == 0) break;
      passed_ += skipped;
    }
    const int64_t passed = std::exchange(passed_, 0);
    if (passed > 0 && passed % round_ == 0) return passed / round_ * share_;
    input_.reset();
    return passed / round_ * share_ + last_share(passed % round_).size;
  }

 private:
  // For more ranks than this, skipping is cheaper than looking at each reference. So it is
  // for any number if the input is "costly": it works on an element when that is pulled.
  static constexpr int64_t kFewRanks = 8;

  struct Share {
    int64_t first = 0;
    int64_t size = 0;
  };

  void fill(Run& out, int64_t want) override {
    const size_t before = out.size();
    while (ready_.empty() && out.size() == before && input_) {
      if (!(sifts_ && past_first_round_ ? sift(out, want) : advance())) finish();
    }
    if (!ready_.empty()) ready_.give(out, want);
  }

  // Takes many rounds at once. False at the input's end.
  bool sift(Run& out, int64_t want) {
    if (input_->pull(pulled_, std::min(want, kLongestRun) * round_ - at_) == 0) return false;
    for (Ref& ref : pulled_) {
      if (at_ == rank_) own_.push_back(std::move(ref));
      if (++at_ < round_) continue;
      at_ = 0;
      out.push_back(std::move(own_.back()));
      own_.clear();
    }
    Ref::release_all(pulled_);
    return true;
  }

  // Takes one step within a round. False at the input's end.
  bool advance() {
    const int64_t first = rank_ * share_;
    int64_t moved = 0;
    if (at_ >= first + share_) {
      moved = input_->skip(round_ - at_);
    } else if (at_ >= first) {
      moved = input_->pull(own_, first + share_ - at_);
      if (at_ + moved < first + share_) holding_.add_and_trim(own_, moved);
    } else if (pads_ && !past_first_round_) {
      moved = input_->pull(padding_, first - at_);
      holding_.add_and_trim(padding_, moved);
    } else {
      moved = input_->skip(first - at_);
    }
    at_ += moved;
    if (at_ == round_) {
      at_ = 0;
      past_first_round_ = true;
      holding_.clear();
      ready_.reset(std::exchange(own_, {}));
    }
    return moved > 0;
  }

  void finish() {
    input_.reset();
    const Share last = last_share(at_);
    Run run;
    if (last.size > 0 && last.first == rank_ * share_) {
      run = std::move(own_);
    } else {
      for (int64_t at = last.first; at < last.first + last.size; ++at) {
        run.push_back(std::move(padding_.at(at)));
      }
    }
    ready_.reset(std::move(run));
    own_.clear();
    padding_.clear();
  }

  // What this rank gets if the last round has only `count` elements. It lies in that round if it is
  // the rank's own share, and else in the first.
  Share last_share(int64_t count) const {
    if (drops_short_share_) count -= count % share_;
    const int64_t shares = count / share_ + (count % share_ > 0 ? 1 : 0);
    const auto share_of = [&](int64_t rank) -> Share {
      return {rank * share_, std::min(share_, count - rank * share_)};
    };
    if (shares == 0 || (drops_ && shares < ranks_)) return {};
    if (rank_ < shares) return share_of(rank_);
    if (!pads_) return {};
    return past_first_round_ ? Share{(rank_ - shares) * share_, share_} : share_of(rank_ % shares);
  }

  int64_t rank_;
  int64_t ranks_;
  int64_t share_;
  int64_t round_ = 0;
  bool drops_short_share_;
  bool pads_;
  bool drops_;
  bool sifts_;
  StagePtr input_;

  int64_t at_ = 0;      // Elements of this round that have gone by.
  int64_t passed_ = 0;  // Elements that an unfinished skip has passed over.
  bool past_first_round_ = false;
  Run padding_;  // The first round's shares before ours.
  Run own_;
  Holding holding_{Holding::Users::kAll};
  Run pulled_;
  RunQueue ready_;
};

const StageRegistration kDistribute("distribute", make_stage<Distribute>);

}  // namespace
}  // namespace feedline
