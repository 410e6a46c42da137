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

class Deal final : public Stage {
 public:
  explicit Deal(const StageSetup& setup)
      : lane_(setup.scope.lane),
        place_(lane_.group->place_of(lane_)),
        in_order_(setup.attrs["in_order"].flag()),
        real_(setup.attrs["real"].is_none() ? INT64_MAX : setup.attrs["real"].integer()),
        key_(derive_key(lane_.group->dealing_key(), setup.scope.repetition)),
        stream_(lane_.group->stream_for(setup)) {}
  ~Deal() override { stream_->leave(place_); }

 private:
  Status fill(Run& out, int64_t want) override {
    const int64_t wanted = own_in(round_);
    DealtStream::Event event;
    Status status = stream_->read(
        place_, wanted, events_seen_,
        std::min(std::min(want, kLongestRun) * lane_.count, kLongestRun),
        [&](DealtStream::Chunk& chunk) {
          if (chunk.first == wanted && events_seen_ < chunk.events.size()) {
            event = chunk.events[events_seen_++];
          } else if (wanted >= real_ && !chunk.ended && !std::exchange(announced_, true)) {
            event.pause = Status::announce_padding();
          } else {
            take(chunk, out, want);
          }
          return own_in(round_);
        });
    if (event.error) std::rethrow_exception(event.error);
    return status.paused ? status : event.pause;
  }

  void take(DealtStream::Chunk& chunk, Run& out, int64_t want) {
    const int64_t end = announced_ ? chunk.end() : std::min(chunk.end(), real_);
    for (int64_t own = own_in(round_); own < end && want > 0; own = own_in(++round_), --want) {
      out.push_back(std::move(chunk.elements[own - chunk.first]));
      events_seen_ = 0;
    }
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
  size_t events_seen_ = 0;  // Of those just before our next element.
  bool announced_ = false;
};

const StageRegistration kDeal("deal", make_stage<Deal>);

}  // namespace
}  // namespace feedline
