#include "pipeline/apply.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <optional>

#include "base/pool.h"
#include "pipeline/meter.h"
#include "tensor/batch_memory.h"
#include "tensor/gather.h"

namespace feedline {
namespace {

// A run with more input than this is long work for one core, and overflows its cache.
constexpr size_t kSliceBytes = size_t{2} << 20;
constexpr int64_t kNeverStop = INT64_MAX;

Run take_refs(Run& run, size_t first, size_t end) {
  return {std::make_move_iterator(run.data() + first), std::make_move_iterator(run.data() + end)};
}

Block slice_block(const Block& block, int64_t first, int64_t count) {
  Block part;
  part.rows = count;
  part.applied = block.applied;
  for (const Column& column : block.columns) part.columns.push_back(column.slice(first, count));
  if (block.origins.rows() > 0) part.origins = block.origins.slice(first, count);
  return part;
}

// Runs `body` for each slice on idle workers too, on this thread's account.
template <typename Body>
void for_each_slice(size_t slices, const Body& body) {
  Meter* const meter = Meter::current();
  const Charging nobody(nullptr);
  pool::parallel_for(static_cast<int64_t>(slices), [&](int64_t slice) {
    const Charging charging(meter);
    body(slice);
  });
}

Run concatenate_runs(std::vector<Run>& runs, size_t size) {
  Run all;
  all.reserve(size);
  for (Run& run : runs) std::move(run.begin(), run.end(), std::back_inserter(all));
  return all;
}

}  // namespace

Columns ElementFunction::call(Columns inputs, std::span<const Key> keys) const {
  for (const Column& capture : captures_) inputs.push_back(capture.repeated(std::ssize(keys)));
  return program_->run(std::move(inputs), keys);
}

int64_t ElementFunction::apply_to_block(const Block& block, std::span<const Key> keys, Run& out,
                                        int64_t stop_at) const {
  Block result;
  try {
    const AllocationCap cap(block.rows > 1 ? budget_ : AllocationCap::kNone);
    result.columns = block.applied == Applied::kHalf ? second_half_->run(block.columns, keys)
                                                     : call(block.columns, keys);
  } catch (Error& error) {
    // Bad elements are rare, so kernels keep no account of them, and halving finds them.
    if (block.rows > 1) return apply_in_parts(block, (block.rows + 1) / 2, keys, out, stop_at);
    block.locate(0, error);
    out.push_back(Ref::failure(std::move(error), keys[0]));
    return 1;
  } catch (const OverCap& over) {
    // Nor do kernels know how much memory they may take.
    const size_t each = over.needed / block.rows + 1;
    if (stacked_ && each >= kLargeRowBytes) {
      apply_into_batch(block, keys, out);
      return block.rows;
    }
    const auto fitting = static_cast<int64_t>(budget_ / each);
    return apply_in_parts(block, std::clamp<int64_t>(fitting, 1, block.rows / 2), keys, out,
                          stop_at);
  }
  result.rows = block.rows;
  result.origins = block.origins;
  result.applied = results_are_;
  if (stacked_) std::for_each(result.columns.begin(), result.columns.end(), BatchMemory::adopt);
  Ref::append_all(std::move(result), out, [keys](int64_t row) { return keys[row]; });
  return block.rows;
}

int64_t ElementFunction::apply_in_parts(const Block& block, int64_t part, std::span<const Key> keys,
                                        Run& out, int64_t stop_at) const {
  int64_t done = 0;
  do {
    const int64_t count = std::min(part, block.rows - done);
    done +=
        apply_to_block(slice_block(block, done, count), keys.subspan(done, count), out, stop_at);
  } while (done < block.rows && thread_bytes() < stop_at);
  return done;
}

// Results for parts of a batch would have to be copied together, and so take twice its memory.
void ElementFunction::apply_into_batch(const Block& block, std::span<const Key> keys,
                                       Run& out) const {
  BatchMemory memory(block.rows);
  for (int64_t row = 0; row < block.rows; ++row) {
    const BatchMemory::Turn turn(memory, row);
    apply_to_block(slice_block(block, row, 1), keys.subspan(row, 1), out, kNeverStop);
  }
}

void ElementFunction::apply_here(Run& run, Run& out, int64_t stop_at) const {
  const size_t size = run.size();
  size_t first = 0;
  while (first < size && (first == 0 || thread_bytes() < stop_at)) {
    if (run[first].failed() || run[first].block().applied == Applied::kWhole) {
      out.push_back(std::move(run[first++]));
      continue;
    }
    const Applied applied = run[first].block().applied;
    const size_t most = traits().impure ? first + 1 : size;
    size_t end = first + 1;
    while (end < most && !run[end].failed() && run[end].block().applied == applied) ++end;
    Run good = end - first == size ? std::exchange(run, {}) : take_refs(run, first, end);
    const std::vector<Key> keys = keys_of(good);
    const Block block = gather(std::move(good));
    const int64_t done = apply_to_block(block, keys, out, stop_at);
    if (done < block.rows) {
      Run rest;
      Ref::append_all(slice_block(block, done, block.rows - done), rest,
                      [&](int64_t row) { return keys[done + row]; });
      for (; end < size; ++end) rest.push_back(std::move(run[end]));
      run = std::move(rest);
      return;
    }
    first = end;
  }
  run = first < size ? take_refs(run, first, size) : Run();
}

Run ElementFunction::apply(Run run) const {
  const size_t size = run.size();
  size_t slices = 1;
  if (!traits().impure && size > 1) {
    slices = traits().heavy ? size : std::clamp<size_t>(estimate_bytes(run) / kSliceBytes, 1, size);
  }
  if (slices == 1) {
    Run out;
    apply_here(run, out, kNeverStop);
    return out;
  }
  std::vector<Run> results(slices);
  BatchMemory memory(std::ssize(run));
  for_each_slice(slices, [&](int64_t slice) {
    std::optional<BatchMemory::Turn> turn;
    if (stacked_ && slices == size) turn.emplace(memory, slice);
    Run part = take_refs(run, size * slice / slices, size * (slice + 1) / slices);
    apply_here(part, results[slice], kNeverStop);
  });
  return concatenate_runs(results, size);
}

Run ElementFunction::apply_to_front(Run& run) const {
  if (traits().impure || !traits().heavy || run.size() == 1) {
    Run out;
    apply_here(run, out, thread_bytes() + static_cast<int64_t>(budget_));
    return out;
  }
  std::vector<Run> results(run.size());
  std::atomic<size_t> begun = 0;
  std::atomic<size_t> made = 0;
  for_each_slice(run.size(), [&](int64_t) {
    if (made >= budget_) return;
    const size_t at = begun++;
    Run one = take_refs(run, at, at + 1);
    apply_here(one, results[at], kNeverStop);
    made += element_bytes(results[at].front());
  });
  run = take_refs(run, begun, run.size());
  return concatenate_runs(results, begun);
}

}  // namespace feedline
