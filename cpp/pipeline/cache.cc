// Keeps the elements of one whole epoch, in memory or in a file, and gives them again.
#include <algorithm>
#include <optional>

#include "base/random.h"
#include "ops/op.h"
#include "pipeline/cache_file.h"
#include "pipeline/cache_store.h"
#include "pipeline/counted_source.h"
#include "pipeline/growth_watch.h"
#include "pipeline/read_ahead.h"
#include "tensor/gather.h"
#include "tensor/holding.h"
#include "tensor/origins.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

// Elements are kept in blocks of about this size.
constexpr size_t kKeptBytes = size_t{256} << 10;

bool has_objects(const Ref& element) {
  const Columns& columns = element.block().columns;
  return std::ranges::find(columns, DType::kVariant, &Column::dtype) != columns.end();
}

// A store for each row, since each element's dataset is its own.
Columns new_store(const Call& call) {
  std::vector<Columns> rows(call.rows);
  for (Columns& row : rows) row = {Column::of_object(std::make_shared<CacheStore>())};
  return join_results(rows);
}

// The first epoch: gives its input's elements, and keeps them. Keys are given anew for each epoch.
//
// It counts an epoch of "filled" at the end. That reaches later iterations only once the end is
// delivered, so whether they use the store never depends on how far this one had read ahead.
// "filled_from" pairs each counter of the input with one that notes where that epoch began. So a
// process that has the counters but not the elements can make the very same ones again.
class Filler : public Stage {
 protected:
  Filler(const StageSetup& setup, uint64_t epoch_key) : epoch_key_(epoch_key) {
    Scope scope = setup.scope;
    if (const Attr& filled = setup.attrs["filled"]; !filled.is_none()) {
      epochs_ = scope.epochs;
      scope.key = 0;
      scope.repetition = 0;
      scope.repeated = 0;
      scope.call = 0;
      std::vector<uint64_t> begun = epochs_->begun;
      const auto slot = [&](int64_t index) -> uint64_t& {
        if (index >= std::ssize(begun)) begun.resize(index + 1);
        return begun[index];
      };
      const bool again = slot(filled.integer()) > 0;
      for (const Attr& pair : setup.attrs["filled_from"].list()) {
        const std::vector<int64_t> numbers = pair.integers();
        const uint64_t first_epoch = slot(numbers.at(again ? 1 : 0));
        slot(numbers.at(again ? 0 : 1)) = first_epoch;
      }
      if (again) {
        own_epochs_.begun = std::move(begun);
        scope.epochs = &own_epochs_;
      } else {
        with_notes_ = std::move(begun);
        with_filled_.resize(filled.integer());
        with_filled_.push_back(1);
      }
    }
    input_ = Input(setup.inputs.at(0)->start(scope));
  }

  // How many of `want` to take next. Throws if there is no room for them.
  virtual int64_t admit(int64_t want) { return want; }
  virtual void keep(Run run, size_t bytes) = 0;
  virtual void finish() = 0;

  void count_as_filled(bool by_this_epoch) {
    if (epochs_ == nullptr) return;
    if (by_this_epoch) epochs_->raise_to(with_notes_);
    epochs_->raise_to(with_filled_);
  }

 private:
  Status fill(Run& out, int64_t want) final {
    try {
      Run run;
      Status status = input_.pull(run, admit(want));
      for (const Ref& ref : run)
        out.push_back(ref.share(ref.row(), derive_key(epoch_key_, next_++)));
      if (whole_ && !status.paused) collect(std::move(run), status.ended());
      return status;
    } catch (const Error&) {
      // Part of the input is missing, so the next epoch has to try again.
      whole_ = false;
      pending_.clear();
      throw;
    }
  }

  void collect(Run run, bool ended) {
    for (Ref& ref : run) {
      pending_bytes_ += element_bytes(ref);
      pending_.push_back(std::move(ref));
      if (pending_bytes_ < kKeptBytes) continue;
      keep(std::exchange(pending_, {}), std::exchange(pending_bytes_, 0));
      holding_.clear();
    }
    holding_.add_and_trim(pending_, std::min(std::ssize(pending_), std::ssize(run)));
    if (!ended) return;
    if (!pending_.empty()) keep(std::exchange(pending_, {}), pending_bytes_);
    finish();
  }

  uint64_t epoch_key_;
  Epochs* epochs_ = nullptr;
  Epochs own_epochs_;
  // What the epochs are raised to at the end.
  std::vector<uint64_t> with_notes_;
  std::vector<uint64_t> with_filled_;
  Input input_;
  uint64_t next_ = 0;
  Run pending_;
  size_t pending_bytes_ = 0;
  Holding holding_;
  bool whole_ = true;
};

class MemoryFiller final : public Filler {
 public:
  MemoryFiller(const StageSetup& setup, uint64_t epoch_key)
      : Filler(setup, epoch_key),
        store_(setup.attrs["store"].tensor()),
        filled_(setup.attrs["filled"].is_none() ? 0 : setup.attrs["filled"].integer()),
        caches_(setup.attrs["filled"].is_none() ? nullptr : setup.scope.epochs->caches),
        growth_(setup.attrs["length"].integer(), "cache",
                "Give cache() a file name, or cache before the elements grow large.") {}

 private:
  int64_t admit(int64_t want) override { return growth_.admit(want); }

  void keep(Run run, size_t bytes) override {
    const bool of_datasets = std::ranges::any_of(run, has_objects);
    std::move(run.begin(), run.end(), std::back_inserter(kept_));
    if (of_datasets) {
      // Windows may overlap, and a copy of each would then be many times larger.
      datasets_.add_and_trim(kept_, std::ssize(run));
      kept_bytes_ = datasets_.heap_bytes();
    } else {
      std::vector<Ref*> refs;
      for (Ref& ref : std::span(kept_).last(run.size())) refs.push_back(&ref);
      // One that is made inside a function ends before its pipeline does.
      detach(refs, /*lasting=*/caches_ != nullptr);
      kept_bytes_ += bytes;
    }
    growth_.set(std::ssize(kept_), kept_bytes_);
    report_memory(kept_bytes_);
  }

  void finish() override {
    auto elements = std::make_shared<const Run>(std::move(kept_));
    const bool is_first = store_in(store_).elements() == nullptr;
    if (caches_) {
      caches_->add(store_, filled_, std::move(elements));
    } else {
      store_in(store_).offer(std::move(elements));
    }
    count_as_filled(is_first);
  }

  Column store_;
  size_t filled_;
  std::shared_ptr<FilledCaches> caches_;
  GrowthWatch growth_;
  Run kept_;
  size_t kept_bytes_ = 0;
  Holding datasets_;
};

class MemoryReader final : public CountedSource {
 public:
  MemoryReader(std::shared_ptr<const Run> elements, uint64_t epoch_key)
      : CountedSource(elements->size()), elements_(std::move(elements)), epoch_key_(epoch_key) {
    report_memory(estimate_bytes(*elements_, 256));
  }

 private:
  void make(uint64_t first, uint64_t end, Run& out) override {
    for (uint64_t at = first; at < end; ++at) {
      const Ref& ref = (*elements_)[at];
      out.push_back(ref.share(ref.row(), derive_key(epoch_key_, at)));
    }
  }

  std::shared_ptr<const Run> elements_;
  uint64_t epoch_key_;
};

// A file cannot hold a failed element, so an epoch that has one leaves no file.
class FileFiller final : public Filler {
 public:
  FileFiller(const StageSetup& setup, uint64_t epoch_key, const std::string& path)
      : Filler(setup, epoch_key), writer_(std::in_place, path, setup.attrs["description"].text()) {
    // Reading ahead may finish the file, so every attempt has to make the same elements.
    count_as_filled(true);
  }

 private:
  void keep(Run run, size_t /*bytes*/) override {
    if (std::any_of(run.begin(), run.end(), std::mem_fn(&Ref::failed))) writer_.reset();
    if (!writer_) return;
    const Block block = gather(std::move(run));
    writer_->write(block);
    check_origins(block.origins);
  }

  void finish() override {
    if (writer_) writer_->finish();
  }

  std::optional<CacheWriter> writer_;
};

class FileReader final : public Stage {
 public:
  FileReader(std::unique_ptr<CacheReader> reader, uint64_t epoch_key)
      : reader_(std::move(reader)), epoch_key_(epoch_key) {}

 private:
  Status fill(Run& out, int64_t want) override {
    if (ready_.empty() && reader_) {
      std::unique_ptr<CacheReader> reader = std::move(reader_);  // An error ends the reading.
      Ref::append_all(reader->read(), ready_.refill(),
                      [&](int64_t) { return derive_key(epoch_key_, next_++); });
      if (!ready_.empty()) reader_ = std::move(reader);
    }
    return ready_.give(out, want);
  }

  Status discard(int64_t count) override {
    if (!ready_.empty() || !reader_) return Stage::discard(count);
    std::unique_ptr<CacheReader> reader = std::move(reader_);
    const int64_t rows = reader->pass_block(count);
    reader_ = std::move(reader);
    next_ += rows;
    return rows > 0 ? Status(rows) : Stage::discard(count);
  }

  std::unique_ptr<CacheReader> reader_;
  uint64_t epoch_key_;
  uint64_t next_ = 0;
  RunQueue ready_;
};

StagePtr start_cache(const StageSetup& setup) {
  const uint64_t epoch_key = setup.begin_epoch_key();
  if (const std::string name = setup.attrs["filename"].text(); !name.empty()) {
    const std::string path = name + ".feedline-cache";
    std::vector<DType> dtypes;
    for (const Attr& dtype : setup.attrs["dtypes"].list()) dtypes.push_back(dtype.dtype());
    auto reader = CacheReader::open(path, setup.attrs["description"].text(), std::move(dtypes));
    if (!reader) return std::make_unique<FileFiller>(setup, epoch_key, path);
    const auto start = [&](const Scope&) {
      auto stage = std::make_unique<FileReader>(std::move(reader), epoch_key);
      stage->start_at(setup.position, nullptr);
      return stage;
    };
    return std::make_unique<ReadAhead>(setup.scope, setup.position, start,
                                       ReadAheadOptions{.grouping = kWholeRuns});
  }
  const Attr& filled = setup.attrs["filled"];
  const std::vector<uint64_t>& begun = setup.scope.epochs->begun;
  if (filled.is_none() || filled.integer() >= std::ssize(begun) || begun[filled.integer()] > 0) {
    const Column& store = setup.attrs["store"].tensor();
    const std::shared_ptr<FilledCaches>& own = setup.scope.epochs->caches;
    if (auto elements = own ? own->elements_of(store) : store_in(store).elements()) {
      return std::make_unique<MemoryReader>(std::move(elements), epoch_key);
    }
  }
  return std::make_unique<MemoryFiller>(setup, epoch_key);
}

const StageRegistration kCache("cache", start_cache);
const Registration kNewStore("new_cache", stateless(new_store), {Layout::kPacked}, {.keyed = true});

}  // namespace
}  // namespace feedline
