#include "session/reader.h"

#include "base/pool.h"
#include "pipeline/read_ahead.h"
#include "session/resource.h"
#include "tensor/gather.h"
#include "tensor/origins.h"
#include "tensor/rows.h"

namespace feedline {

// One iteration over the dataset of one file.
class Reader::OpenFile {
 public:
  OpenFile(const Column& name, Column dataset)
      : name_(name.data<std::string_view>()[0]), dataset_(std::move(dataset)) {
    // It outlives the runner that happened to open it.
    const WorkingFor itself(&cancel_);
    stage_ = start_value(dataset_, {&epochs_, 0, nullptr});
  }

  const std::string& name() const { return name_; }

  // Up to `most` good records, or else a failed one alone. None at the end.
  Run take(int64_t most, const Watch& watch) {
    for (int64_t round = 0; !is_enough(most) && !ended_;) {
      if (!pull_more()) watch.look_up(Awaited::kReader, round++);
    }
    Run run;
    while (!pulled_.empty() && std::ssize(run) < most) {
      if (pulled_.front().failed() && !run.empty()) break;
      run.push_back(std::move(pulled_.front()));
      pulled_.pop_front();
      if (run.back().failed()) break;
    }
    return run;
  }

 private:
  bool is_enough(int64_t most) const {
    return std::ssize(pulled_) >= most || (!pulled_.empty() && pulled_.back().failed());
  }

  // False if it waited in vain.
  bool pull_more() {
    auto* ahead = dynamic_cast<ReadAhead*>(stage_.get());
    if (ahead != nullptr && !ahead->wait_until_ready(Watch::kPatience)) return false;
    Run run;
    try {
      const Status status =
          stage_->pull(run, ahead == nullptr ? 1 : std::max<int64_t>(ahead->in_hand(), 1));
      if (status.paused) return false;
      ended_ = status.ended();
    } catch (Error& error) {
      run.push_back(Ref::failure(std::move(error), 0));
    }
    std::move(run.begin(), run.end(), std::back_inserter(pulled_));
    return true;
  }

  std::string name_;
  Column dataset_;
  Epochs epochs_;
  CancelFlag cancel_;
  StagePtr stage_;
  std::deque<Ref> pulled_;
  bool ended_ = false;
};

Reader::Reader(const Attr& attrs)
    : open_(attrs["open"]), key_(attrs["key"].text()), watch_(attrs) {}

Reader::~Reader() {
  // Closing waits for tasks, which may need the GIL that this thread holds. A fork has lost them.
  OpenFile* const file = file_.release();
  if (file != nullptr && !process_.inherited()) pool::submit([file] { delete file; });
}

std::unique_lock<std::timed_mutex> Reader::take_turn() {
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock) return lock;
  const pool::Waiting waiting;
  // By the system clock, since TSan does not see a lock that is timed by the steady one.
  for (int64_t round = 0;
       !lock.try_lock_until(std::chrono::system_clock::now() + Watch::kPatience);) {
    watch_.look_up(Awaited::kReader, round++);
  }
  return lock;
}

Column Reader::keys_of_records(const Block& records) const {
  const auto texts = std::make_shared<std::vector<std::string>>(records.rows, file_->name());
  Column keys = Column::allocate(DType::kString, records.rows, {});
  for (int64_t row = 0; row < records.rows; ++row) {
    if (!key_.empty()) {
      const Origin& origin = *records.origins.data<Origin>(row);
      const int64_t number = key_ == "offset" ? origin.offset : origin.record + (key_ == "line");
      (*texts)[row] += join_text(":", number);
    }
    *keys.mutable_data<std::string_view>(row) = (*texts)[row];
  }
  keys.set_referents(own_foreign(texts, value_bytes(keys)));
  return keys;
}

Block Reader::read(Queue& names, int64_t most, bool with_keys) {
  std::unique_lock lock = take_turn();
  Run run;
  while (run.empty()) {
    if (!file_) {
      const Columns name = std::move(names.dequeue(1, Queue::Wanted::kAll)[0]).take();
      if (name.size() != 1 || name[0].dtype() != DType::kString || name[0].size() != 1) {
        invalid("Each element of a reader's queue must be one file name.");
      }
      const Key key;
      file_ =
          std::make_unique<OpenFile>(name[0], open_.call({name[0].reshaped(1, {})}, {&key, 1})[0]);
    }
    run = file_->take(most, watch_);
    if (!run.empty()) break;
    file_.reset();
    ++files_read_;
    watch_.look_up(Awaited::kReader, 0);  // Empty files may follow each other for ever.
  }
  if (run[0].failed()) throw Error(*run[0].block().error);
  Block records = gather(std::move(run));
  records_read_ += records.rows;
  const Column keys =
      with_keys ? keys_of_records(records)
                : scalar_column(DType::kString, std::string_view("")).repeated(records.rows);
  lock.unlock();
  records.columns.resize(1);
  if (records.origins.rows() > 0) drop_origins(records.columns, records.origins);
  records.columns.insert(records.columns.begin(), keys);
  return records;
}

void Reader::reset() {
  const std::unique_lock lock = take_turn();
  file_.reset();
  records_read_ = 0;
  files_read_ = 0;
}

namespace {

// Takes the reader, the queue and perhaps a count. With one, it gives vectors.
Kernel make_read(const Attr& attrs) {
  return [with_keys = attrs["with_keys"].flag()](const Call& call) {
    const bool is_many = call.inputs.size() > 2;
    const int64_t most = is_many ? call[2].integer() : 1;
    if (most < 1) invalid("num_records must be at least 1, not ", most, ".");
    Block block = resource<Reader>(call[0]).read(resource<Queue>(call[1]), most, with_keys);
    if (is_many) {
      for (Column& column : block.columns) column = packed(column).reshaped(1, {block.rows});
      if (block.origins.rows() > 0) {
        block.origins = packed(block.origins).reshaped(1, {block.rows, kOriginWords});
      }
    }
    note_origins(std::move(block.origins));
    return std::move(block.columns);
  };
}

Columns reader_counts(const Call& call) {
  const Reader& reader = resource<Reader>(call[0]);
  return {scalar_column(DType::kInt64, reader.records_read()),
          scalar_column(DType::kInt64, reader.files_read())};
}

Columns reset_reader(const Call& call) {
  resource<Reader>(call[0]).reset();
  return {};
}

const Registration kNewReader(with_effects("new_reader", make_resource<Reader>));
const Registration kRead(with_effects("read", make_read));
const Registration kReaderCounts(with_effects("reader_counts", stateless(reader_counts)));
const Registration kResetReader(with_effects("reset_reader", stateless(reset_reader)));

}  // namespace
}  // namespace feedline
