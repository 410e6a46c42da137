// Runs a program on elements, and lets each element's error travel with it.
#pragma once

#include <memory>

#include "base/limits.h"
#include "ops/program.h"
#include "tensor/block.h"

namespace feedline {

// A program with the values that it captured from an enclosing function. Any thread may use it.
class ElementFunction {
 public:
  // `attrs` has "program", and "captures": a list of tensors, which follow the element's own.
  // "stacked" says that each run's results will be stacked into one batch. "second_half" is the
  // program for elements that have had the first half. Only an EarlyMap gives `results_are`.
  explicit ElementFunction(const Attr& attrs, Applied results_are = Applied::kNot)
      : program_(attrs["program"].object<Program>()),
        captures_(attrs["captures"].tensors()),
        second_half_(attrs["second_half"].is_none() ? nullptr
                                                    : attrs["second_half"].object<Program>()),
        results_are_(results_are),
        stacked_(attrs["stacked"].flag() && results_are == Applied::kNot) {}

  const Traits& traits() const { return program_->traits(); }

  // One result for each element, in order, with its key and origin. A failed element stays as it
  // is. Heavy or large runs are shared with idle workers.
  Run apply(Run run) const;
  // The same for the first elements, until their results fill the budget. The others stay in `run`.
  Run apply_to_front(Run& run) const;

  // For stages that keep state of their own: one call, on columns with a row for each key. Throws.
  Columns call(Columns inputs, std::span<const Key> keys) const;

 private:
  // These stop early once `thread_bytes` has reached `stop_at`, but do at least one element.
  void apply_here(Run& run, Run& out, int64_t stop_at) const;
  int64_t apply_to_block(const Block& block, std::span<const Key> keys, Run& out,
                         int64_t stop_at) const;
  int64_t apply_in_parts(const Block& block, int64_t part, std::span<const Key> keys, Run& out,
                         int64_t stop_at) const;
  void apply_into_batch(const Block& block, std::span<const Key> keys, Run& out) const;

  std::shared_ptr<const Program> program_;
  Columns captures_;
  std::shared_ptr<const Program> second_half_;
  Applied results_are_;
  bool stacked_;
  size_t budget_ = work_budget();
};

}  // namespace feedline
