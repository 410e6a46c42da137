// A shuffle buffer of references, whose seeded order is TensorFlow's.
#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "base/cancel.h"
#include "base/random.h"
#include "pipeline/early_map.h"
#include "pipeline/growth_watch.h"
#include "pipeline/holding_input.h"
#include "tensor/gather.h"
#include "tensor/holding.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

constexpr int64_t kEndless = -1;
constexpr int64_t kWholeInput = -2;

constexpr std::string_view kShuffleAdvice =
    "Lower buffer_size, shuffle before the elements grow large, or use global_shuffle.";

int64_t capacity_of(const StageSetup& setup) {
  const int64_t size = setup.attrs["buffer_size"].integer();
  if (size == kWholeInput) return INT64_MAX;
  if (size < 1) invalid("The shuffle buffer size must be at least 1, not ", size, ".");
  return size;
}

// Negative if unknown.
int64_t most_held(const StageSetup& setup) {
  const int64_t size = setup.attrs["buffer_size"].integer();
  const int64_t length = setup.attrs["length"].integer();
  if (length == kEndless) return size;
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

// A place in a ring of that size, for an index below twice the size.
size_t wrapped(size_t index, size_t size) { return std::min(index, index - size); }

constexpr size_t kDrawsAtOnce = 64;

// The words of the blocks from `first` on, each modulo `size`. A division would not vectorise.
[[gnu::always_inline]] inline void draw_places(Philox generator, uint64_t first, uint32_t size,
                                               uint32_t* places) {
  for (size_t block = 0; block < kDrawsAtOnce / 4; ++block) {
    const std::array<uint32_t, 4> words = generator.block(first + block);
    for (size_t word = 0; word < 4; ++word) places[4 * block + word] = words[word];
  }
  const uint32_t reciprocal = UINT32_MAX / size;
  for (size_t at = 0; at < kDrawsAtOnce; ++at) {
    // The quotient is too low by at most 1.
    const uint32_t rest =
        places[at] - static_cast<uint32_t>(uint64_t{places[at]} * reciprocal >> 32) * size;
    places[at] = rest >= size ? rest - size : rest;
  }
}

// A queue in a ring that grows with what arrives, since the size asked for may be vast.
class RefRing {
 public:
  explicit RefRing(size_t most) : most_(most) {}

  size_t size() const { return size_; }
  Ref& operator[](size_t index) { return slots_[wrapped(front_ + index, slots_.size())]; }

  void push_back(Ref&& ref) {
    if (size_ == slots_.size()) grow();
    (*this)[size_++] = std::move(ref);
  }

  // The front element fills the gap.
  Ref remove(size_t index) {
    Ref removed = std::move((*this)[index]);
    if (index != 0) (*this)[index] = std::move((*this)[0]);
    front_ = wrapped(front_ + 1, slots_.size());
    --size_;
    return removed;
  }

  // For each of `refs` in turn: adds it, and puts in its place the one removed from `places`. The
  // ring must be one short of the most, so that each goes where the last front element was.
  void exchange(std::span<Ref> refs, const uint32_t* places) {
    if (size_ == slots_.size()) grow();
    Ref* const slots = slots_.data();
    const size_t count = slots_.size();
    size_t front = front_;
    size_t back = wrapped(front + size_, count);
    size_t front_ahead = (front + kPlacesAhead) % count;
    for (size_t index = 0; index < refs.size(); ++index) {
      // The buffer was last touched by another core, or long ago.
      if (const size_t ahead = index + kPlacesAhead; ahead < refs.size()) {
        const Ref* later = &slots[wrapped(front_ahead + places[ahead], count)];
        __builtin_prefetch(later, 1);
        __builtin_prefetch(reinterpret_cast<const char*>(later + 1) - 1, 1);
        __builtin_prefetch(&slots[front_ahead], 1);
      }
      Ref& drawn = slots[wrapped(front + places[index], count)];
      slots[back] = std::move(refs[index]);
      refs[index] = std::move(drawn);
      drawn = std::move(slots[front]);
      back = std::exchange(front, wrapped(front + 1, count));
      front_ahead = wrapped(front_ahead + 1, count);
    }
    front_ = front;
  }

 private:
  static constexpr size_t kPlacesAhead = 32;

  void grow() {
    Run larger(std::min(std::max<size_t>(16, 2 * size_), most_));
    for (size_t index = 0; index < size_; ++index) larger[index] = std::move((*this)[index]);
    slots_.swap(larger);
    front_ = 0;
  }

  size_t most_;
  Run slots_;
  size_t front_ = 0;
  size_t size_ = 0;
};

// A label for each place of a full buffer, the newest element's included. They move as the elements
// do.
template <typename Label>
class LabelRing {
 public:
  explicit LabelRing(size_t size = 0, Label label = {}) : labels_(size, label) {}

  Label& operator[](size_t index) { return labels_[wrapped(front_ + index, labels_.size())]; }
  const std::vector<Label>& in_any_order() const { return labels_; }

  // For each of `places` in turn: the one there is drawn, and `next()` arrives.
  template <typename Next>
  void step(std::span<const uint32_t> places, Next next) {
    Label* const labels = labels_.data();
    const size_t count = labels_.size();
    size_t front = front_;
    for (const uint32_t place : places) {
      labels[wrapped(front + place, count)] = labels[front];
      labels[front] = next();
      front = wrapped(front + 1, count);
    }
    front_ = front;
  }

 private:
  std::vector<Label> labels_;
  size_t front_ = 0;
};

// Knows about how old the oldest element of a full buffer is, from a byte for each.
//
// The byte is the number of the period in which the element arrived, and a period is over a quarter
// of the buffer. To stay for 255 of those has a chance below 1e-27.
class Ages {
 public:
  // `numbers` are those of the elements in the buffer, which lacks only number `next`.
  Ages(std::span<const int64_t> numbers, int64_t next)
      : shift_(period_bits(std::ssize(numbers))),
        ring_(numbers.size() + 1, label(next)),
        next_(next) {
    for (size_t place = 0; place < numbers.size(); ++place) ring_[place] = label(numbers[place]);
    scan();
  }

  static int64_t longest_stay(int64_t size) { return int64_t{256} << period_bits(size); }

  // No element has a lower number.
  int64_t oldest() {
    if ((next_ - scanned_at_) >> shift_ > 0) scan();
    return oldest_;
  }

  void step(std::span<const uint32_t> places) {
    ring_.step(places, [number = next_, shift = shift_]() mutable { return ++number >> shift; });
    next_ += std::ssize(places);
  }

 private:
  static int period_bits(int64_t size) {
    return std::max(static_cast<int>(std::bit_width(static_cast<uint64_t>(size))) - 2, 6);
  }

  uint8_t label(int64_t number) const { return number >> shift_; }

  void scan() {
    uint8_t age = 0;
    const uint8_t now = label(next_);
    for (const uint8_t each : ring_.in_any_order()) age = std::max<uint8_t>(age, now - each);
    oldest_ = ((next_ >> shift_) - age) << shift_;
    scanned_at_ = next_;
  }

  int shift_;
  LabelRing<uint8_t> ring_;
  int64_t next_;
  int64_t oldest_ = 0;
  int64_t scanned_at_ = 0;
};

// Its cursor is the number of its draws. From the draws a restore works out which elements it held.
class Shuffle final : public Stage {
 public:
  explicit Shuffle(const StageSetup& setup)
      : capacity_(capacity_of(setup)),
        growth_(most_held(setup), "shuffle buffer", kShuffleAdvice),
        generator_(generator_for(setup)),
        saved_(setup.saved("shuffle")),
        input_(setup, saved_.input()) {
    if (const Attr& early = setup.attrs["early_map"]; !early.is_none()) {
      early_map_.emplace(early, Applied::kHalf);
    }
  }

  int64_t in_hand() const override {
    if (is_draining_) return static_cast<int64_t>(buffer_.size());
    return ages_ && !input_.must_recall() ? input_.made() : 0;
  }

 private:
  // The numbers of the `size` elements in the buffer after that many draws, if none is before
  // `first`.
  std::vector<int64_t> held_after(int64_t draws, int64_t first, int64_t size) {
    draws_ = std::clamp<int64_t>(first - size, 0, draws);
    LabelRing<int64_t> ring(size + 1, -1);
    for (int64_t place = draws_ == 0 ? 0 : size; place <= size; ++place) {
      ring[place] = draws_ + place;
    }
    while (draws_ < draws) {
      check_cancelled();
      int64_t next = draws_ + capacity_;
      ring.step(draw_many(std::min(draws - draws_, kLongestRun)), [&next] { return next++; });
    }
    std::vector<int64_t> numbers(size);
    for (size_t place = 0; place < numbers.size(); ++place) numbers[place] = ring[place];
    return numbers;
  }

  Status restore() {
    const int64_t end = input_.end_saved();
    const int64_t size = std::min(end, capacity_ - 1);
    if (SavedCursor saved = std::exchange(saved_, {})) {
      const int64_t draws = saved.number(end - size, end - size);
      const int64_t first = std::max(input_.first_saved(), end - Ages::longest_stay(size));
      const std::vector<int64_t> numbers = held_after(draws, first, size);
      input_.ask_for(numbers);
      ages_.emplace(numbers, end);
    }
    HoldingInput::Recalled recalled;
    Status status = input_.recall(recalled, early_map_ ? &*early_map_ : nullptr);
    if (status.paused) return status;
    if (std::ssize(recalled.elements) != size) refuse_position();
    for (Ref& ref : recalled.elements) buffer_.push_back(std::move(ref));
    trim_buffer();
    return {};
  }

  Status fill(Run& out, int64_t want) override {
    if (input_.must_recall()) {
      if (Status status = restore(); status.paused) return status;
    }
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
      // What follows takes nothing more from the input.
      if (!std::exchange(is_draining_, true)) mark(here(ages_ ? ages_->oldest() : 0));
      for (; want > 0 && buffer_.size() > 0; --want)
        out.push_back(buffer_.remove(draw(buffer_.size())));
      return {};
    }
    if (!ages_) {
      std::vector<int64_t> numbers(buffer_.size());
      std::iota(numbers.begin(), numbers.end(), 0);
      ages_.emplace(numbers, std::ssize(numbers));
    }
    const int64_t oldest = ages_->oldest();
    const std::span<const uint32_t> places = draw_many(std::ssize(arrived_));
    buffer_.exchange(arrived_, places.data());
    ages_->step(places);
    if (out.empty()) {
      out.swap(arrived_);
    } else {
      std::move(arrived_.begin(), arrived_.end(), std::back_inserter(out));
    }
    if (is_due_) trim_buffer();
    return mark_after(status, [&] { return here(oldest); });
  }

  Position here(int64_t oldest) {
    return in_step("shuffle", {draws_}, {input_.save_since(oldest, capacity_)});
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
    if (std::exchange(words_block_, draws_ / 4) != draws_ / 4)
      words_ = generator_.block(draws_ / 4);
    const uint32_t word = words_[draws_++ % 4];
    return size > UINT32_MAX ? word : word % static_cast<uint32_t>(size);
  }

  // From the full buffer. The result lasts until the next call.
  std::span<const uint32_t> draw_many(int64_t count) {
    static const auto draw_at_once = vectorised<draw_places>();
    if (count < 16 || capacity_ > UINT32_MAX) {
      places_.resize(count);
      for (uint32_t& place : places_) place = draw(capacity_);
      return places_;
    }
    const size_t used = draws_ % 4;  // Of the first block.
    places_.resize(used + count + kDrawsAtOnce);
    for (size_t at = 0; at < used + count; at += kDrawsAtOnce) {
      draw_at_once(generator_, (draws_ + at) / 4, capacity_, &places_[at]);
    }
    draws_ += count;
    return std::span(places_).subspan(used, count);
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
  GrowthWatch growth_;
  Philox generator_;
  std::array<uint32_t, 4> words_ = {};
  int64_t words_block_ = -1;
  int64_t draws_ = 0;
  SavedCursor saved_;
  HoldingInput input_;
  RefRing buffer_{static_cast<size_t>(capacity_)};
  std::optional<Ages> ages_;
  Run arrived_;
  std::vector<uint32_t> places_;
  Holding holding_;
  bool is_draining_ = false;
  bool is_due_ = false;  // For a trim.
  size_t filled_bytes_ = 0;
  std::optional<EarlyMap> early_map_;
};

const StageRegistration kShuffle("shuffle", make_stage<Shuffle>);

}  // namespace
}  // namespace feedline
