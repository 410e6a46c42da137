// Sources of int64 scalars, each of which is a function of its position.
#include <algorithm>

#include "base/random.h"
#include "pipeline/counted_source.h"
#include "pipeline/lookup.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

class NumberSource : public CountedSource {
 protected:
  NumberSource(uint64_t epoch_key, uint64_t length)
      : CountedSource(length), epoch_key_(epoch_key) {}

  virtual void write(uint64_t first, std::span<int64_t> numbers) const = 0;

 private:
  static constexpr uint64_t kBlockRows = 1024;

  void make(uint64_t first, uint64_t end, Run& out) final {
    if (first >= block_end_) make_block(first);
    for (end = std::min(end, block_end_); first < end; ++first) {
      const auto row = static_cast<int64_t>(first - block_start_);
      out.push_back(block_.share(row, derive_key(epoch_key_, first)));
    }
  }

  void make_block(uint64_t first) {
    const uint64_t rows = std::min(kBlockRows, length() - first);
    Block block;
    block.rows = static_cast<int64_t>(rows);
    Column& numbers = block.columns.emplace_back(Column::allocate(DType::kInt64, block.rows, {}));
    write(first, {numbers.mutable_data<int64_t>(), rows});
    block_ = Ref::to(std::move(block), 0);
    block_start_ = first;
    block_end_ = first + rows;
  }

  uint64_t epoch_key_;
  Ref block_;
  uint64_t block_start_ = 0;
  uint64_t block_end_ = 0;
};

uint64_t range_length(const Attr& attrs) {
  if (attrs["stop"].is_none()) return UINT64_MAX;
  const int64_t step = attrs["step"].integer();
  if (step == 0) invalid("The step of a range must not be 0.");
  const int64_t low = attrs[step > 0 ? "start" : "stop"].integer();
  const int64_t high = attrs[step > 0 ? "stop" : "start"].integer();
  if (high <= low) return 0;
  const uint64_t stride = step > 0 ? step : -static_cast<uint64_t>(step);
  return (static_cast<uint64_t>(high) - static_cast<uint64_t>(low) - 1) / stride + 1;
}

// From "start" by "step" to "stop", or without end if there is none.
class Range final : public NumberSource {
 public:
  explicit Range(const StageSetup& setup)
      : NumberSource(setup.begin_epoch_key(), range_length(setup.attrs)),
        start_(setup.attrs["start"].integer()),
        step_(setup.attrs["step"].integer()) {}

 private:
  void write(uint64_t first, std::span<int64_t> numbers) const override {
    for (int64_t& number : numbers) number = static_cast<int64_t>(start_ + step_ * first++);
  }

  uint64_t start_;
  uint64_t step_;
};

Fetch range_lookup(const Attr& attrs) {
  const uint64_t start = attrs["start"].integer();
  const uint64_t step = attrs["step"].integer();
  return [start, step](Wanted wanted) {
    Block block;
    block.rows = std::ssize(wanted.positions);
    Column& column = block.columns.emplace_back(Column::allocate(DType::kInt64, block.rows, {}));
    auto* numbers = column.mutable_data<uint64_t>();
    for (const int64_t position : wanted.positions) *numbers++ = start + step * position;
    Run run;
    Ref::append_all(std::move(block), run, [&](int64_t row) { return wanted.key_at(row); });
    return run;
  };
}

// TensorFlow's stream of 32-bit words for "seeds". With "reshuffle", each epoch has its own.
class RandomWords final : public NumberSource {
 public:
  explicit RandomWords(const StageSetup& setup)
      : RandomWords(setup, setup.scope.begin_shuffle(setup.attrs["counter"])) {}

 private:
  RandomWords(const StageSetup& setup, uint64_t epoch)
      : NumberSource(derive_key(setup.scope.key, epoch), UINT64_MAX),
        stream_(stream_for(setup, epoch)) {}

  static Philox stream_for(const StageSetup& setup, uint64_t epoch) {
    const std::vector<int64_t> seeds = setup.attrs["seeds"].integers();
    const bool reshuffle = setup.attrs["reshuffle"].flag();
    const uint64_t variation = reshuffle && setup.attrs["keyed"].flag() ? setup.scope.key : 0;
    const Philox stream(seeds.at(0) ^ variation, seeds.at(1) ^ setup.scope.lane.variation());
    return reshuffle ? stream.for_epoch(epoch) : stream;
  }

  void write(uint64_t first, std::span<int64_t> numbers) const override {
    std::array<uint32_t, 4> words = stream_.block(first / 4);
    for (int64_t& number : numbers) {
      number = words[first % 4];
      if (++first % 4 == 0) words = stream_.block(first / 4);
    }
  }

  Philox stream_;
};

const StageRegistration kRange("range", make_stage<Range>);
const StageRegistration kRandom("random", make_stage<RandomWords>);
const LookupRegistration kRangeLookup("range", range_lookup);

}  // namespace
}  // namespace feedline
