// Runs a program on elements, and lets each element's error travel with it.
#pragma once

#include <memory>

#include "ops/program.h"
#include "tensor/block.h"

namespace feedline {

// A program with the values that it captured from an enclosing function. Any thread may use it.
class ElementFunction {
 public:
  // `attrs` has "program", and "captures": a list of tensors, which follow the element's own.
  // "stacked" says that each run's results will be stacked into one batch.
  explicit ElementFunction(const Attr& attrs)
      : program_(attrs["program"].object<Program>()),
        captures_(attrs["captures"].tensors()),
        stacked_(attrs["stacked"].flag()) {}

  const Traits& traits() const { return program_->traits(); }

  // One result for each element, in order, with its key and origin. A failed element stays as it
  // is. Heavy or large runs are shared with idle workers.
  Run apply(Run run) const;

  // For stages that keep state of their own: one call, on columns with a row for each key. Throws.
  Columns call(Columns inputs, std::span<const Key> keys) const;

 private:
  void apply_here(Run run, Run& out) const;
  void apply_to_block(Block block, std::span<const Key> keys, Run& out) const;

  std::shared_ptr<const Program> program_;
  Columns captures_;
  bool stacked_;
};

}  // namespace feedline
