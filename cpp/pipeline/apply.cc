#include "pipeline/apply.h"

#include <algorithm>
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

Run take_refs(Run& run, size_t first, size_t end) {
  return {std::make_move_iterator(run.data() + first), std::make_move_iterator(run.data() + end)};
}

Block slice_block(const Block& block, int64_t first, int64_t count) {
  Block part;
  part.rows = count;
  for (const Column& column : block.columns) part.columns.push_back(column.slice(first, count));
  if (block.origins.rows() > 0) part.origins = block.origins.slice(first, count);
  return part;
}

}  // namespace

Columns ElementFunction::call(Columns inputs, std::span<const Key> keys) const {
  for (const Column& capture : captures_) inputs.push_back(capture.repeated(std::ssize(keys)));
  return program_->run(std::move(inputs), keys);
}

void ElementFunction::apply_to_block(Block block, std::span<const Key> keys, Run& out) const {
  try {
    block.columns = call(block.columns, keys);
  } catch (Error& error) {
    if (block.rows == 1) {
      block.locate(0, error);
      out.push_back(Ref::failure(std::move(error), keys[0]));
      return;
    }
    // Bad elements are rare, so kernels keep no account of them, and halving finds them.
    const int64_t half = block.rows / 2;
    apply_to_block(slice_block(block, 0, half), keys.first(half), out);
    apply_to_block(slice_block(block, half, block.rows - half), keys.subspan(half), out);
    return;
  }
  if (stacked_) std::for_each(block.columns.begin(), block.columns.end(), BatchMemory::adopt);
  Ref::append_all(std::move(block), out, [keys](int64_t row) { return keys[row]; });
}

void ElementFunction::apply_here(Run run, Run& out) const {
  const size_t size = run.size();
  for (size_t first = 0; first < size;) {
    if (run[first].failed()) {
      out.push_back(std::move(run[first++]));
      continue;
    }
    size_t end = first + 1;
    while (end < size && !traits().impure && !run[end].failed()) ++end;
    Run good = end - first == size ? std::exchange(run, {}) : take_refs(run, first, end);
    const std::vector<Key> keys = keys_of(good);
    apply_to_block(gather(std::move(good)), keys, out);
    first = end;
  }
}

Run ElementFunction::apply(Run run) const {
  Run out;
  const size_t size = run.size();
  size_t slices = 1;
  if (!traits().impure && size > 1) {
    slices = traits().heavy ? size : std::clamp<size_t>(estimate_bytes(run) / kSliceBytes, 1, size);
  }
  if (slices == 1) {
    apply_here(std::move(run), out);
    return out;
  }
  std::vector<Run> results(slices);
  BatchMemory memory(std::ssize(run));
  Meter* const meter = Meter::current();
  const Charging nobody(nullptr);
  pool::parallel_for(static_cast<int64_t>(slices), [&](int64_t slice) {
    const Charging charging(meter);
    std::optional<BatchMemory::Turn> turn;
    if (stacked_ && slices == size) turn.emplace(memory, slice);
    apply_here(take_refs(run, size * slice / slices, size * (slice + 1) / slices), results[slice]);
  });
  out.reserve(size);
  for (Run& result : results) std::move(result.begin(), result.end(), std::back_inserter(out));
  return out;
}

}  // namespace feedline
