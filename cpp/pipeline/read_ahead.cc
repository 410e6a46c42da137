#include "pipeline/read_ahead.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/finally.h"
#include "base/pool.h"
#include "pipeline/lane_group.h"
#include "pipeline/meter.h"
#include "tensor/gather.h"
#include "tensor/holding.h"
#include "tensor/origins.h"

namespace feedline {
namespace {

using Clock = std::chrono::steady_clock;

// A task should be long beside a thread hand-off, and its results small beside the cache.
constexpr std::chrono::nanoseconds kTaskTime = std::chrono::microseconds(600);
constexpr size_t kTaskBytes = size_t{2} << 20;
constexpr int64_t kMostPerTask = 16384;
// Lanes divide these among them, but only so far that a task is still worth handing over.
constexpr int64_t kMostTaskParts = 8;

constexpr size_t kLargeViewBytes = size_t{16} << 10;

constexpr size_t kWindowBytesPerCore = size_t{12} << 20;
// Results that a later stage works on should still be in the cache by then.
constexpr size_t kCachedBytesPerCore = size_t{3} << 20;

// More tasks for threads beyond the cores would only push each other out of the cache.
size_t width_of(const ReadAheadOptions& options) {
  return std::max<size_t>(std::min(pool::threads(), pool::cores()), options.parallelism);
}

size_t most_tasks(const ReadAheadOptions& options) { return 3 * width_of(options) + 2; }

// An array for Python owns its memory. Copying large views for it here spares its one thread.
void copy_large_views(Run& run) {
  if (estimate_bytes(run, 1) < kLargeViewBytes * run.size()) return;
  for (Ref& ref : run) {
    const Block& block = ref.block();
    const bool is_shared = block.rows > 1 || ref.references() > 1;
    size_t viewed = 0;
    for (const Column& column : block.columns) {
      if (is_indirect(column.dtype()) || (!is_shared && column.is_sole_owner())) continue;
      viewed += value_bytes(column, ref.row());
    }
    if (2 * viewed > element_bytes(ref)) detach(std::array{&ref});
  }
}

// The heap memory that results of that size keep alive, once they keep little more than they need.
template <typename Units>
size_t settle_results(Units& units, size_t value_bytes) {
  Footprint footprint;
  for (const auto& unit : units) {
    for (const Ref& ref : unit.run) ref.add_to(footprint);
  }
  Holding holding;
  if (!holding.is_wasteful(footprint, value_bytes)) return footprint.heap_bytes;
  std::vector<Ref*> results;
  for (auto& unit : units) append_pointers(unit.run, results);
  try {
    holding.trim(results);
  } catch (const std::exception&) {
    return footprint.heap_bytes;  // They are as good as before.
  }
  return holding.heap_bytes();
}

}  // namespace

std::string turn_name(std::string_view activity, const StageSetup& setup) {
  const Attr& number = setup.attrs["meter"];
  return number.is_none() ? std::string(activity)
                          : join_text(activity, " in stage ", number.integer());
}

ReadAhead::ReadAhead(const Scope& scope, const Position& position, const StartInput& start_input,
                     ReadAheadOptions options)
    : options_(std::move(options)),
      lanes_(lanes_of_rank(scope.lane)),
      input_epochs_(*scope.epochs),
      epochs_(scope.epochs) {
  const WorkingFor working_for(&cancel_);
  input_ = Grouper(start_input(scope.counting_in(&input_epochs_)), options_.grouping);
  epochs_->raise_to(input_epochs_.begun);
  reported_changes_ = input_epochs_.changes;
  gate_->stage = this;
  mark(position);
}

ReadAhead::~ReadAhead() {
  cancel_.raise();
  std::unique_lock lock(gate_->mutex);
  gate_->stage = nullptr;
  if (running_ == 0) return;
  const pool::Waiting waiting;
  gate_->wait_until([this] { return running_ == 0; });
}

// A pull gives no more than one unit, which is made whole anyway. Only a recall makes it to order.
int64_t ReadAhead::in_hand() const {
  if (has_ready()) return ready_error_ ? 0 : ready_.size();
  return is_recalling() ? 0 : kLongestRun;
}

size_t ReadAhead::next_place() const {
  if (put_off_ == 0) return window_.size();
  return std::ranges::find(window_, true, &Task::put_off) - window_.begin();
}

bool ReadAhead::has_room() const {
  if (options_.on_demand) return false;
  if (put_off_ == 0 && (pulling_ || input_ended_ || suspended_)) return false;
  if (options_.parallelism > 0 && running_ >= options_.parallelism) return false;
  const size_t tasks = next_place();
  // Any other consumer runs the task that it needs itself.
  if (tasks == 0 && consumer_is_outside_) return true;
  if (!MemoryClaim::has_room(task_claim_, false)) return false;
  if (tasks < 2) return true;
  const size_t bytes = (tasks + 1) * task_bytes_;
  if (static_cast<int64_t>(tasks) * task_elements_ < options_.depth && task_elements_ > 0 &&
      MemoryClaim::has_room(task_bytes_, true) && bytes <= memory_limit.get()) {
    return true;
  }
  const size_t width = width_of(options_);
  if (!consumer_is_outside_ && tasks > width && bytes > kCachedBytesPerCore * width) return false;
  return !options_.work.empty() && tasks * lanes_ < most_tasks(options_) &&
         bytes * lanes_ <= kWindowBytesPerCore * width && (task_bytes_ > 0 || tasks < width);
}

// Unlocks the gate.
void ReadAhead::schedule(std::unique_lock<TimedMutex>& lock) {
  const bool needed = !scheduled_ && gate_->stage != nullptr && has_room();
  scheduled_ = scheduled_ || needed;
  std::shared_ptr<Gate> gate = needed ? gate_ : nullptr;
  lock.unlock();
  if (!needed) return;
  pool::submit([gate = std::move(gate)] {
    std::unique_lock task_lock(gate->mutex);
    if (gate->stage == nullptr) return;
    gate->stage->scheduled_ = false;
    if (gate->stage->has_room()) gate->stage->run_task(task_lock);
  });
}

// Unlocks the gate. The stage may be gone by the time that this returns to a pool task.
void ReadAhead::run_task(std::unique_lock<TimedMutex>& lock) {
  const size_t place = next_place();
  if (place == window_.size()) window_.push_back(std::make_unique<Task>());
  Task& task = *window_[place];
  const bool pulls = !std::exchange(task.put_off, false);
  task.memory.set(task_claim_);
  task.attempt = attempt_;
  pulling_ = pulling_ || pulls;
  put_off_ -= pulls ? 0 : 1;
  ++running_;
  const int64_t target = target_;
  const bool is_for_python = consumer_is_outside_;
  std::vector<std::unique_ptr<Task>> spent = std::exchange(spent_, {});
  lock.unlock();

  protect_reads();
  const WorkingFor working_for(&cancel_);
  std::optional<Charging> charging(meter());
  const auto start = Clock::now();
  int64_t taken = pulls ? pull_units(task, target) : std::ssize(task.units.front().run);
  lock.lock();
  if (pulls) {
    pulling_ = false;
    input_ended_ = task.units.back().is_last;
  }
  if (options_.work.empty()) {
    lock.unlock();
  } else {
    schedule(lock);
  }

  spent.clear();
  divide_into_batches(task);
  std::vector<Unit> left;
  const size_t bytes = work_on(task, is_for_python, left);
  const size_t claim = settle_results(task.units, bytes);
  int64_t made = 0;
  for (const Unit& unit : task.units) made += std::ssize(unit.run);
  for (const Unit& unit : left) taken -= std::ssize(unit.run);
  const auto took = Clock::now() - start;
  charging.reset();  // The meter may go as soon as the task is done.

  lock.lock();
  if (taken > 0 || !left.empty()) {
    learn(std::max<int64_t>(taken, 1), made, bytes, took);
    task_claim_ = claim;
  }
  task.memory.set(claim);
  report_memory(window_claim_ += claim);
  if (!left.empty()) put_off(std::move(left), task);
  task.done = true;
  --running_;
  const std::shared_ptr<Gate> gate = gate_;
  const bool awaited = &task == window_.front().get() || gate->stage == nullptr;
  schedule(lock);
  if (awaited) gate->changed.notify_all();
}

int64_t ReadAhead::pull_units(Task& task, int64_t target) {
  const TimedTurn::Held turn(turn_);
  const auto deadline = Clock::now() + 4 * kTaskTime;
  int64_t pulled = 0;
  size_t bytes = 0;
  std::vector<Stretch> stretches;  // Of the last unit.
  const auto close_unit = [&] {
    if (!stretches.empty()) task.units.back().end = joined(std::exchange(stretches, {}));
  };
  for (int64_t pulls = 1;; ++pulls) {
    Unit unit;
    const bool continues = !task.units.empty() && input_.may_continue(task.units.back().run);
    try {
      unit.status = input_.next_groups(unit.run, target - pulled);
      unit.is_last = unit.status.ended();
    } catch (...) {
      unit.keep_current_error();
    }
    if (input_epochs_.changes != reported_changes_) unit.epochs = input_epochs_.begun;
    reported_changes_ = input_epochs_.changes;
    pulled += std::ssize(unit.run);
    bytes += estimate_bytes(unit.run, 1);
    const bool last =
        unit.run.empty() || bytes >= budget_ || (pulled >= target && !input_.should_continue());
    if (continues && !unit.run.empty() && unit.epochs.empty()) {
      Run& run = task.units.back().run;
      if (stretches.empty()) stretches.push_back({std::ssize(run), task.units.back().end});
      stretches.push_back({std::ssize(unit.run), input_.position()});
      run.insert(run.end(), std::move_iterator(unit.run.begin()),
                 std::move_iterator(unit.run.end()));
    } else {
      close_unit();
      unit.end = input_.position();
      task.units.push_back(std::move(unit));
    }
    // An input that has turned slow must not hold back what it has already given.
    if (last || (std::has_single_bit(static_cast<uint64_t>(pulls)) && Clock::now() > deadline)) {
      close_unit();
      return pulled;
    }
  }
}

void ReadAhead::divide_into_batches(Task& task) const {
  const int64_t size = options_.grouping.size;
  const auto has_several = [size](const Unit& unit) { return std::ssize(unit.run) > size; };
  if (size == 0 || std::ranges::none_of(task.units, has_several)) return;
  size_t count = 0;
  for (const Unit& unit : task.units) count += std::max<size_t>(unit.run.size() / size, 1);
  std::vector<Unit> divided;
  divided.reserve(count);
  for (Unit& unit : task.units) {
    if (!has_several(unit)) {
      divided.push_back(std::move(unit));
      continue;
    }
    const auto end = std::move_iterator(unit.run.end());
    for (auto next = std::move_iterator(unit.run.begin()); next != end; next += size) {
      Unit& batch = divided.emplace_back();
      batch.run.assign(next, next + size);
      batch.end = unit.end.before(end - next - size);
      batch.epochs = std::exchange(unit.epochs, {});
    }
  }
  task.units = std::move(divided);
}

size_t ReadAhead::work_on(Task& task, bool is_for_python, std::vector<Unit>& left) const {
  std::vector<Piece> pieces;
  size_t bytes = 0;
  auto unit = task.units.begin();
  // Small results may be views that keep much more alive.
  const int64_t stop_at = thread_bytes() + static_cast<int64_t>(budget_);
  for (; unit != task.units.end() && pieces.empty() && bytes < budget_ && thread_bytes() < stop_at;
       ++unit) {
    try {
      Piece& piece = *unit;
      piece = options_.work.finish(std::exchange(piece, {}), pieces);
      if (is_for_python) copy_large_views(piece.run);
    } catch (...) {
      unit->keep_current_error();
    }
    bytes += estimate_bytes(unit->run);
  }
  for (Piece& piece : pieces) static_cast<Piece&>(left.emplace_back()) = std::move(piece);
  std::move(unit, task.units.end(), std::back_inserter(left));
  task.units.erase(unit, task.units.end());
  return bytes;
}

void ReadAhead::put_off(std::vector<Unit> units, const Task& after) {
  std::vector<std::unique_ptr<Task>> tasks;
  for (Unit& unit : units) {
    Task& task = *tasks.emplace_back(std::make_unique<Task>());
    task.units.push_back(std::move(unit));
    task.put_off = true;
  }
  const auto place =
      std::ranges::find_if(window_, [&](const auto& task) { return task.get() == &after; });
  window_.insert(std::next(place), std::make_move_iterator(tasks.begin()),
                 std::make_move_iterator(tasks.end()));
  put_off_ += std::ssize(tasks);
}

// Timing decides only how much a task takes on, which no result depends on.
void ReadAhead::learn(int64_t pulled, int64_t made, size_t bytes, std::chrono::nanoseconds took) {
  const int64_t by_time = pulled * kTaskTime.count() / std::max<int64_t>(took.count(), 1);
  const size_t most_bytes =
      std::min(kTaskBytes / std::min(lanes_, kMostTaskParts), ReaderShare::bytes());
  const auto by_size = static_cast<int64_t>(pulled * most_bytes / std::max<size_t>(bytes, 1));
  // One slow task may only have been preempted, so the target falls by at most half.
  target_ = std::clamp<int64_t>(
      std::min({std::max(by_time, target_ / 2), by_size, std::max(pulled, target_) * 8}), 1,
      kMostPerTask / std::min(lanes_, kMostTaskParts));
  task_bytes_ = std::max<size_t>(bytes, 1);
  task_elements_ = made;
}

// Another core has written the batches, and each is a chain of pointers. Following all chains a
// step at a time takes about as long as following one.
void ReadAhead::fetch_into_cache(const Task& task) {
  constexpr size_t kMostUnits = 32;
  static constexpr size_t kMostColumns = 4;
  const auto fetch = [](const void* start, size_t size) {
    for (size_t at = 0; at < size + 63; at += 64)
      __builtin_prefetch(static_cast<const char*>(start) + at, 1);
  };
  const auto units = std::span(task.units).first(std::min(task.units.size(), kMostUnits));
  const auto for_each_batch = [units](const auto& action) {
    for (const Unit& unit : units) {
      if (unit.run.size() == 1) action(unit.run.front());
    }
  };
  const auto first_columns = [](const Ref& batch) {
    const Columns& columns = batch.block().columns;
    return std::span(columns).first(std::min(columns.size(), kMostColumns));
  };
  fetch(units.data(), units.size_bytes());
  for_each_batch([](const Ref& batch) { __builtin_prefetch(&batch, 1); });
  for_each_batch([&](const Ref& batch) { fetch(&batch.block(), sizeof(Block)); });
  for_each_batch([&](const Ref& batch) {
    fetch(first_columns(batch).data(), first_columns(batch).size_bytes());
  });
  for_each_batch([&](const Ref& batch) {
    // The counts of an owner lie just before it.
    for (const Column& column : first_columns(batch)) {
      if (column.storage()) fetch(reinterpret_cast<const char*>(column.storage().get()) - 32, 1);
    }
  });
}

bool ReadAhead::advance() {
  while (!has_ready()) {
    if (std::exchange(gave_transient_error_, false)) {
      const std::lock_guard lock(gate_->mutex);
      ++attempt_;
    }
    if (!current_ || next_unit_ == current_->units.size()) {
      if (current_) current_->memory.set(0);
      std::unique_lock lock(gate_->mutex);
      if (current_) spent_.push_back(std::move(current_));
      if (window_.empty() || !window_.front()->done) return false;
      current_ = std::move(window_.front());
      window_.pop_front();
      window_claim_ -= current_->memory.bytes();
      next_unit_ = 0;
      // Waking a worker costs the consumer more than taking a batch does, so a window that has
      // filled is left to run half down.
      const bool stocked = running_ == 0 && put_off_ == 0 &&
                           window_.size() > most_tasks(options_) / 2 &&
                           std::ssize(window_) * task_elements_ >= options_.depth;
      if (!stocked) schedule(lock);
      if (lock) lock.unlock();
      fetch_into_cache(*current_);
    }
    Unit& unit = current_->units[next_unit_++];
    if (!unit.epochs.empty()) epochs_->raise_to(unit.epochs);
    if (unit.transient && current_->attempt != attempt_) continue;
    gave_transient_error_ = unit.transient;
    unit.end.skip -= std::ssize(unit.run);
    if (!unit.run.empty() || unit.is_last) mark(unit.end);
    ready_.refill().swap(unit.run);
    ready_error_ = std::move(unit.error);
    ready_status_ = std::move(unit.status);
    ended_ = unit.is_last;
  }
  return true;
}

bool ReadAhead::wait_until_ready(std::chrono::milliseconds patience) {
  resume();
  if (advance()) return true;
  if (patience.count() == 0) return false;
  std::unique_lock lock(gate_->mutex);
  consumer_is_outside_ = true;
  schedule(lock);
  lock.lock();
  const pool::Waiting waiting;
  gate_->mutex.release_for([&](auto& held) {
    gate_->changed.wait_for(held, patience,
                            [this] { return !window_.empty() && window_.front()->done; });
  });
  lock.unlock();
  return advance();
}

void ReadAhead::resume() {
  if (!suspended_ || dropping_) return;
  const std::lock_guard lock(gate_->mutex);
  suspended_ = false;
}

Status ReadAhead::discard(int64_t count) {
  if (!options_.skips_work()) return Stage::discard(count);
  const bool holds_any = has_ready() || (current_ && next_unit_ < current_->units.size());
  std::unique_lock lock(gate_->mutex);
  const bool idle = !holds_any && window_.empty();
  // A short way is not worth letting the window run dry.
  if (idle || count >= kLongestRun / std::max<int64_t>(options_.grouping.size, 1))
    suspended_ = true;
  lock.unlock();

  dropping_ = true;
  const Finally finally([&] {
    dropping_ = false;
    if (idle) epochs_->raise_to(input_epochs_.begun);
  });
  if (!idle) return Stage::discard(count);
  const WorkingFor working_for(&cancel_);
  return mark_after(input_.skip(count), [this] { return input_.position(); });
}

Status ReadAhead::fill(Run& out, int64_t want) {
  // A recall wants few of the elements that follow.
  const bool on_demand = is_recalling() && options_.keeps_count && !options_.work.empty();
  if (!on_demand) resume();
  while (!advance()) {
    check_cancelled();
    std::unique_lock lock(gate_->mutex);
    if (on_demand) {
      suspended_ = true;
      target_ = std::min(want, kMostPerTask);
    }
    if (window_.empty() || window_.front()->put_off) {
      std::optional<TimedTurn::StandingIn> for_a_worker;
      if (scheduled_) for_a_worker.emplace();
      run_task(lock);
    } else if (!window_.front()->done) {
      const pool::Waiting waiting;
      const Charging nobody(nullptr);
      gate_->wait_until([this] { return window_.front()->done; });
    }
  }
  if (ready_error_) std::rethrow_exception(std::exchange(ready_error_, nullptr));
  if (ready_status_.paused) return std::exchange(ready_status_, {});
  return ready_.give(out, want);
}

}  // namespace feedline
