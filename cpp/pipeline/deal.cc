// Gives a lane its share of an input that cannot divide itself.
//
// The input is cut into rounds, which have an element for each lane. Unless they are dealt
// "in_order", each round begins at a random lane, so that no pattern in the data can leave a lane
// without elements after a filter. The elements from number "real" on are announced as padding.
#include <algorithm>

#include "base/random.h"
#include "pipeline/dealt_stream.h"
#include "pipeline/lane_group.h"

namespace feedline {
namespace {

// Its numbers are the next round, and how many elements its input had given at that position.
struct DealCursor final : Cursor {
  DealCursor(int64_t round, const DealtStream::Bookmark& start)
      : Cursor("deal", {round, start.first}, {start.position}) {
    replays_epochs = false;  // Its input counts them apart.
  }

  Position settle(const Position& position) const override {
    const int64_t back = std::max<int64_t>(-position.skip, 0);
    Cursor plain = *this;
    plain.numbers[0] -= back;
    return plain.settle(position.before(-back));
  }
};

class Deal final : public Stage {
 public:
  explicit Deal(const StageSetup& setup)
      : lane_(setup.scope.lane),
        place_(lane_.group->place_of(lane_)),
        in_order_(setup.attrs["in_order"].flag()),
        real_(setup.attrs["real"].is_none() ? INT64_MAX : setup.attrs["real"].integer()),
        key_(derive_key(lane_.group->dealing_key(), setup.scope.repetition)),
        stream_(lane_.group->stream_for(setup)) {
    SavedCursor saved = setup.saved("deal");
    round_ = saved.number(0, INT64_MAX / lane_.count - 1);
    need_.wanted = own_in(round_);
    need_.start = {saved.number(0, need_.wanted), saved.input()};
    stream_->join(place_, need_);
  }
  ~Deal() override { stream_->leave(place_); }

 private:
  Status fill(Run& out, int64_t want) override {
    const int64_t first_round = round_;
    const int64_t for_all = std::min(std::min(want, kLongestRun) * lane_.count, kLongestRun);
    DealtStream::Event event;
    Status status = stream_->read(place_, need_, for_all, [&](DealtStream::Chunk& chunk) {
      if (chunk.first == need_.wanted && need_.seen < chunk.events.size()) {
        event = chunk.events[need_.seen++];
      } else if (need_.wanted >= real_ && !chunk.ended && !std::exchange(announced_, true)) {
        event.pause = Status::announce_padding();
      } else if (!chunk.ended) {
        take(chunk, out, want);
      }
    });
    if (event.error) std::rethrow_exception(event.error);
    if (status.paused || event.pause.paused) return status.paused ? status : event.pause;
    return mark_after(round_ - first_round,
                      [this] { return position_at<DealCursor>(round_, need_.start); });
  }

  void take(DealtStream::Chunk& chunk, Run& out, int64_t want) {
    const int64_t end = announced_ ? chunk.end() : std::min(chunk.end(), real_);
    for (; need_.wanted < end && want > 0; need_.wanted = own_in(++round_), --want) {
      out.push_back(std::move(chunk.elements[need_.wanted - chunk.first]));
    }
    need_.seen = 0;
    need_.start = {chunk.first, chunk.position};
  }

  // The number of this lane's element in that round.
  int64_t own_in(int64_t round) const {
    if (in_order_) return round * lane_.count + lane_.index;
    const auto shift = static_cast<int64_t>((derive_key(key_, round) >> 32) * lane_.count >> 32);
    const int64_t own = lane_.index + shift;
    return round * lane_.count + (own < lane_.count ? own : own - lane_.count);
  }

  Lane lane_;
  size_t place_;
  bool in_order_;
  int64_t real_;
  uint64_t key_;
  std::shared_ptr<DealtStream> stream_;
  int64_t round_ = 0;
  DealtStream::Need need_;
  bool announced_ = false;
};

const StageRegistration kDeal("deal", make_stage<Deal>);

}  // namespace
}  // namespace feedline
