// The stage that gives the records of files in shuffled windows. Its elements are sealed records.
#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>

#include "base/cancel.h"
#include "base/pool.h"
#include "block_shuffle/window_reader.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

// The next window is read once this share of the current one has been given. So a look at the first
// elements fetches only one window, and the previous one has been let go of.
constexpr size_t kShareBeforeNext = 8;

// Reads one window at a time on the pool.
class WindowAhead : NotCopyable {
 public:
  explicit WindowAhead(WindowReader& reader) : reader_(reader) {}
  ~WindowAhead() {
    cancel_.raise();
    if (!reading_) return;
    std::unique_lock lock(reading_->mutex);
    // A task that is still queued will do nothing.
    if (!std::exchange(reading_->has_begun, true)) return;
    const pool::Waiting waiting;
    reading_->ended.wait(lock, [this] { return reading_->has_ended; });
  }

  void begin() {
    if (reading_) return;
    reading_ = std::make_shared<Reading>();
    pool::submit([this, reading = reading_] {
      std::unique_lock lock(reading->mutex);
      if (std::exchange(reading->has_begun, true)) return;
      lock.unlock();
      try {
        const WorkingFor working_for(&cancel_);
        reading->window = reader_.read();
      } catch (...) {
        reading->failure = std::current_exception();
      }
      lock.lock();
      reading->has_ended = true;
      reading->ended.notify_all();
    });
  }

  ShuffledWindow take() {
    begin();
    const pool::Waiting waiting;
    std::unique_lock lock(reading_->mutex);
    while (!reading_->ended.wait_for(lock, kBetweenInterruptChecks,
                                     [this] { return reading_->has_ended; })) {
      lock.unlock();
      check_interrupted();
      lock.lock();
    }
    lock.unlock();
    const std::shared_ptr<Reading> reading = std::move(reading_);
    if (reading->failure) std::rethrow_exception(reading->failure);
    return std::move(reading->window);
  }

 private:
  struct Reading {
    std::mutex mutex;
    std::condition_variable ended;
    bool has_begun = false;
    bool has_ended = false;
    ShuffledWindow window;
    std::exception_ptr failure;
  };

  WindowReader& reader_;
  CancelFlag cancel_{WorkingFor::current()};
  std::shared_ptr<Reading> reading_;
};

// The same in all lanes, which each take their share of one order.
uint64_t order_key(const StageSetup& setup, uint64_t epoch) {
  const std::vector<int64_t> seeds = setup.attrs["seeds"].integers();
  uint64_t key = derive_key(derive_key(0, seeds.at(0)), seeds.at(1));
  if (setup.attrs["keyed"].flag() && setup.scope.lane.count == 1) {
    key = derive_key(key, setup.scope.key);
  }
  return derive_key(key, setup.attrs["reshuffle"].flag() ? epoch : 0);
}

Position position_of(const WindowStart& start) {
  Numbers numbers = {start.window, start.next_block, start.records, start.has_met_errors ? 1 : 0,
                     std::ssize(start.unfinished)};
  for (const auto [block, progress] : start.unfinished) {
    numbers.insert(numbers.end(), {block, progress});
  }
  return position_at("blocks", std::move(numbers));
}

WindowStart saved_window(SavedCursor saved) {
  constexpr int64_t kMost = INT64_MAX / 2;
  WindowStart start{saved.number(0, kMost),
                    saved.number(0, kMost),
                    saved.number(0, kMost),
                    saved.number(0, 1) == 1,
                    {}};
  for (size_t left = saved.count(); left > 0; --left) {
    start.unfinished.push_back({saved.number(0, start.next_block - 1), saved.number(0, kMost)});
  }
  return start;
}

class BlockShuffle final : public Stage {
 public:
  explicit BlockShuffle(const StageSetup& setup)
      : epoch_(setup.scope.begin_shuffle(setup.attrs["counter"])),
        epoch_key_(derive_key(setup.scope.key, epoch_)),
        reader_(setup.attrs, epoch_, order_key(setup, epoch_), setup.scope.lane,
                saved_window(setup.saved("blocks"))) {}

 private:
  Status fill(Run& out, int64_t want) override {
    const std::span<const FoundRecord> records = advance(want);
    if (records.empty()) return {};
    Block block;
    block.rows = std::ssize(records);
    block.origins = Column::allocate(DType::kInt64, block.rows, {kOriginWords});
    Column& column = block.columns.emplace_back(Column::allocate(DType::kString, block.rows, {}));
    column.set_referents(window_.owner);
    auto* strings = column.mutable_data<std::string_view>();
    auto* origins = block.origins.mutable_data<Origin>();
    for (const FoundRecord& record : records) {
      *strings++ = record.sealed();
      *origins++ = {window_.parts[record.part].path, record.number, record.offset};
    }
    Ref::append_all(std::move(block), out, [&](int64_t row) {
      const uint64_t file_key = derive_key(epoch_key_, window_.parts[records[row].part].file + 1);
      return derive_key(file_key, records[row].offset);
    });
    return {};
  }

  Status discard(int64_t count) override { return std::ssize(advance(count)); }

  // Passes up to `most` records, and none only at the end. Damage is thrown after the records of
  // its window, and other errors before them.
  std::span<const FoundRecord> advance(int64_t most) {
    while (true) {
      const bool is_used_up = given_ == window_.records.size();
      if (!errors_.empty() && (is_used_up || errors_.front().blame != Blame::kData)) {
        Error error = std::move(errors_.front());
        errors_.pop_front();
        throw std::move(error);
      }
      if (!is_used_up) break;
      if (window_.is_last) return {};
      next_window();
    }
    const auto left = std::span(window_.records).subspan(given_);
    const auto records = left.first(std::min<size_t>(most, left.size()));
    given_ += records.size();
    if (!window_.is_last && given_ >= window_.records.size() / kShareBeforeNext) ahead_.begin();
    return records;
  }

  void next_window() {
    window_ = {};
    given_ = 0;
    window_ = ahead_.take();
    mark(position_of(window_.start));
    errors_.assign(window_.errors.begin(), window_.errors.end());
    std::stable_partition(errors_.begin(), errors_.end(),
                          [](const Error& error) { return error.blame != Blame::kData; });
    Footprint footprint;
    footprint.add(window_.owner);
    report_memory(footprint.heap_bytes + window_.records.size() * sizeof(FoundRecord));
  }

  uint64_t epoch_;
  uint64_t epoch_key_;
  WindowReader reader_;
  WindowAhead ahead_{reader_};
  ShuffledWindow window_;
  size_t given_ = 0;
  std::deque<Error> errors_;
};

const StageRegistration kBlockShuffle("block_shuffle", make_stage<BlockShuffle>);

}  // namespace
}  // namespace feedline
