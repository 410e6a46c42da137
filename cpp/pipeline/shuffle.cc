// A shuffle buffer of references, whose seeded order is TensorFlow's.
#include <algorithm>
#include <numeric>
#include <optional>

#include "base/cancel.h"
#include "base/random.h"
#include "pipeline/early_map.h"
#include "pipeline/growth_watch.h"
#include "pipeline/plan.h"
#include "tensor/gather.h"
#include "tensor/holding.h"

namespace feedline {
namespace {

constexpr int64_t kWholeInput = -2;

constexpr std::string_view kShuffleAdvice =
    "Lower buffer_size, shuffle before the elements grow large, or use global_shuffle.";

// Negative if unknown.
int64_t most_held(const StageSetup& setup) {
  const int64_t size = setup.attrs["buffer_size"].integer();
  if (setup.attrs["endless"].flag()) return size;
  const int64_t length = setup.attrs["length"].integer();
  return size == kWholeInput ? length : std::min(size, length);
}

Philox generator_for(const StageSetup& setup) {
  const std::vector<int64_t> seeds = setup.attrs["seeds"].integers();
  // A stage made inside a function has no epochs. Unless it was seeded, its key varies the order.
  const uint64_t variation = setup.attrs["keyed"].flag() ? setup.scope.key : 0;
  const Philox stream(seeds.at(0) ^ variation, seeds.at(1) ^ setup.scope.lane.variation());
  if (!setup.attrs["reshuffle"].flag()) return stream;
  return stream.for_epoch(setup.scope.begin_shuffle(setup.attrs["counter"]));
}

// A queue in a ring that grows with what arrives, since the size asked for may be vast.
class RefRing {
 public:
  size_t size() const { return size_; }
  Ref& operator[](size_t index) { return slots_[(front_ + index) & (slots_.size() - 1)]; }

  void push_back(Ref&& ref) {
    if (size_ == slots_.size()) grow();
    (*this)[size_++] = std::move(ref);
  }

  // The front element fills the gap.
  Ref remove(size_t index) {
    Ref removed = std::move((*this)[index]);
    if (index != 0) (*this)[index] = std::move((*this)[0]);
    ++front_;
    --size_;
    return removed;
  }

  // For each of `refs` in turn: adds it, and puts in its place the one removed from `places`.
  void exchange(std::span<Ref> refs, std::span<const uint32_t> places) {
    if (size_ == slots_.size()) grow();
    Ref* const slots = slots_.data();
    const size_t mask = slots_.size() - 1;
    const size_t size = size_;
    const size_t first = std::exchange(front_, front_ + refs.size());
    for (size_t index = 0; index < refs.size(); ++index) {
      const size_t front = first + index;
      // The buffer was last touched by another core, or long ago.
      if (const size_t ahead = index + kPlacesAhead; ahead < refs.size()) {
        __builtin_prefetch(&slots[(first + ahead + places[ahead]) & mask], 1);
      }
      Ref& drawn = slots[(front + places[index]) & mask];
      slots[(front + size) & mask] = std::move(refs[index]);
      refs[index] = std::move(drawn);
      drawn = std::move(slots[front & mask]);
    }
  }

 private:
  static constexpr size_t kPlacesAhead = 16;

  void grow() {
    Run larger(std::max<size_t>(16, 2 * size_));
    for (size_t index = 0; index < size_; ++index) larger[index] = std::move((*this)[index]);
    slots_.swap(larger);
    front_ = 0;
  }

  Run slots_;
  size_t front_ = 0;
  size_t size_ = 0;
};

class Shuffle final : public Stage {
 public:
  explicit Shuffle(const StageSetup& setup)
      : capacity_(setup.attrs["buffer_size"].integer()),
        endless_(setup.attrs["endless"].flag()),
        growth_(most_held(setup), "shuffle buffer", kShuffleAdvice),
        generator_(generator_for(setup)),
        input_(setup.start_input()) {
    if (const Attr& early = setup.attrs["early_map"]; !early.is_none()) {
      early_map_.emplace(early, Applied::kHalf);
    }
    if (capacity_ == kWholeInput) capacity_ = INT64_MAX;
    if (capacity_ < 1) invalid("The shuffle buffer size must be at least 1, not ", capacity_, ".");
  }

 private:
  // An input without end need not give the elements that would come and go.
  Status discard(int64_t count) override {
    if (!leap_) {
      const bool is_far = count / 4 >= capacity_ && count < INT64_MAX / 2;
      if (!endless_ || !input_.is_open() || buffer_.size() > 0 || !is_far)
        return Stage::discard(count);
      plan_leap(count);
    }
    return land(count);
  }

  // The elements that are in the buffer after a leap, by their positions in the input.
  struct Leap {
    std::vector<std::pair<int64_t, size_t>> needed;  // A position and a place, the last one first.
    Run buffer;
    std::vector<Ref*> landed;
    int64_t position = 0;
    int64_t end = 0;
  };

  // Shuffles positions in the place of elements.
  void plan_leap(int64_t count) {
    const auto size = static_cast<size_t>(capacity_);
    std::vector<int64_t> ring(size);
    std::iota(ring.begin(), ring.end(), 0);
    size_t front = 0;
    for (int64_t step = 0; step < count; ++step) {
      if (step % kLongestRun == 0) check_cancelled();
      const size_t place = front + draw(size);
      ring[place < size ? place : place - size] = ring[front];
      ring[front] = step + capacity_;
      front = front + 1 < size ? front + 1 : 0;
    }
    leap_ = std::make_unique<Leap>();
    for (size_t place = 0; place + 1 < size; ++place) {
      leap_->needed.emplace_back(ring[(front + place) % size], place);
    }
    std::sort(leap_->needed.rbegin(), leap_->needed.rend());
    leap_->buffer.resize(size - 1);
    leap_->end = count + capacity_ - 1;
  }

  // Collects those elements. After a pause or an error it goes on where it was.
  Status land(int64_t count) {
    Leap& leap = *leap_;
    while (leap.position < leap.end) {
      const int64_t gap =
          (leap.needed.empty() ? leap.end : leap.needed.back().first) - leap.position;
      arrived_.clear();
      Status status = gap > 0 ? input_.skip(gap) : input_.pull(arrived_, 1);
      if (status.paused) return status;
      if (status.ended()) {
        const int64_t seen = std::exchange(leap_, nullptr)->position;
        input_.close();
        if (seen == 0) return status;
        fail(Code::kFailedPrecondition, "A dataset without end ended after ", seen, " elements.");
      }
      leap.position += status.count;
      if (gap > 0) continue;
      note_arrivals();
      Ref* const kept = &leap.buffer[leap.needed.back().second];
      *kept = std::move(arrived_[0]);
      leap.needed.pop_back();
      leap.landed.push_back(kept);
      if (is_due_) trim(leap.landed);
    }
    for (Ref& ref : leap.buffer) buffer_.push_back(std::move(ref));
    leap_.reset();
    return count;
  }

  Status fill(Run& out, int64_t want) override {
    // Between calls the buffer is one short, so that no element is read before it is needed.
    while (input_.is_open() && static_cast<int64_t>(buffer_.size()) < capacity_ - 1) {
      const int64_t room = capacity_ - 1 - static_cast<int64_t>(buffer_.size());
      if (Status status = pull_input(growth_.admit(room)); status.paused) return status;
      filled_bytes_ += estimate_bytes(arrived_);
      for (Ref& ref : arrived_) buffer_.push_back(std::move(ref));
      if (is_due_) trim_buffer();
      const size_t held = holding_.heap_bytes() + buffer_.size() * sizeof(Ref);
      report_memory(held);
      growth_.set(static_cast<int64_t>(buffer_.size()), std::min(filled_bytes_, held));
    }
    Status status = input_.is_open() ? pull_input(want) : Status();
    if (status.paused) return status;
    if (status.ended()) {
      for (; want > 0 && buffer_.size() > 0; --want)
        out.push_back(buffer_.remove(draw(buffer_.size())));
      return {};
    }
    places_.resize(arrived_.size());
    for (uint32_t& place : places_) place = draw(capacity_);
    buffer_.exchange(arrived_, places_);
    if (out.empty()) {
      out.swap(arrived_);
    } else {
      std::move(arrived_.begin(), arrived_.end(), std::back_inserter(out));
    }
    if (is_due_) trim_buffer();
    return status;
  }

  Status pull_input(int64_t want) {
    arrived_.clear();
    Status status = input_.pull(arrived_, std::min(want, kLongestRun));
    if (status.ended()) input_.close();
    if (!status.paused) note_arrivals();
    return status;
  }

  void note_arrivals() {
    if (early_map_) early_map_->on_arrival(arrived_);
    is_due_ = holding_.add(arrived_);
  }

  uint32_t draw(size_t size) {
    const uint32_t word = generator_.next();
    return size > UINT32_MAX ? word : word % static_cast<uint32_t>(size);
  }

  void trim_buffer() {
    std::vector<Ref*> held(buffer_.size());
    for (size_t index = 0; index < held.size(); ++index) held[index] = &buffer_[index];
    trim(held);
  }

  // Even if none was dropped: a block lives until its last element is drawn, which takes several
  // times the average stay.
  void trim(std::span<Ref* const> held) {
    holding_.trim(held);
    report_memory(holding_.heap_bytes_found() + held.size() * sizeof(Ref));
    if (early_map_ && early_map_->consider(held, holding_)) filled_bytes_ = holding_.value_bytes();
  }

  int64_t capacity_;
  bool endless_;
  GrowthWatch growth_;
  Philox generator_;
  Input input_;
  RefRing buffer_;
  std::unique_ptr<Leap> leap_;
  Run arrived_;
  std::vector<uint32_t> places_;
  Holding holding_;
  bool is_due_ = false;  // For a trim.
  size_t filled_bytes_ = 0;
  std::optional<EarlyMap> early_map_;
};

const StageRegistration kShuffle("shuffle", make_stage<Shuffle>);

}  // namespace
}  // namespace feedline
