#include "ops/op.h"

#include <algorithm>
#include <cstring>

#include "ops/coverage.h"
#include "ops/program.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

bool has_one_value(const Column& column) {
  if (column.is_constant()) return true;
  if (!has_one_shape(column)) return false;
  for (int64_t row = 1; row < column.rows() && column.size() > 0; ++row) {
    if (std::memcmp(column.data(row), column.data(), column.row_bytes()) != 0) return false;
  }
  return true;
}

bool can_meet(Layout layout, const Column& column) {
  if (layout == Layout::kAny) return true;
  return layout == Layout::kShared ? has_one_value(column) : has_one_shape(column);
}

void add_sentence(Error& error, const std::string& sentence) {
  const bool is_ended = error.message.ends_with('.') || error.message.ends_with('?');
  error.message += join_text(is_ended ? " " : ". ", sentence, ".");
}

// Says which item of a vector the kernel refused. With many rows, the executor will try fewer.
void name_item(Error& error, const Call& call) {
  if (error.item < 0 || call.rows > 1 || call.inputs.empty()) return;
  const Shape& shape = call[0].shape();
  if (shape.rank() == 0) {
    error.item = -1;  // It may have been picked from a batch, and tells nothing of its place there.
  } else if (shape.rank() == 1 && shape[0] > 1 && error.item < shape[0]) {
    add_sentence(error, join_text("That is at index ", error.item, " of ", shape[0], " items"));
  }
}

// In a branch or a loop, the innermost operation is the one to name.
void name_source(Error& error, const std::string& source) {
  constexpr std::string_view kLead = "The operation is in ";
  // No line of code is to blame for a damaged file.
  if (source.empty() || error.code == Code::kDataLoss) return;
  if (error.message.find(kLead) == std::string::npos) add_sentence(error, join_text(kLead, source));
}

}  // namespace

const OpDefinition& find_op(const std::string& name) {
  return find_in_registry<OpDefinition>(name, "operation");
}

Op::Op(const std::string& name, const Attr& attrs)
    : definition_(&find_op(name)), traits_(definition_->traits) {
  bool is_leaf = true;
  attrs.for_each_object([&](const Object& object) {
    if (const auto* program = dynamic_cast<const Program*>(&object)) {
      traits_ |= program->traits();
      is_leaf = false;
    }
  });
  // "made_by" has the lines of the user's code that made the operation.
  std::string source = attrs["made_by"].is_none() ? "" : attrs["made_by"].text();
  kernel_ = [kernel = definition_->make(attrs), source = std::move(source), is_leaf,
             has_run = &has_run_flag(name)](const Call& call) {
    // Read first, so that threads do not contend for the flag.
    if (!has_run->load(std::memory_order_relaxed)) has_run->store(true);
    try {
      return kernel(call);
    } catch (Error& error) {
      if (error.foreign) throw;  // It has a traceback.
      if (is_leaf) name_item(error, call);
      name_source(error, source);
      throw;
    }
  };
}

Layout Op::layout_of(size_t input) const {
  return definition_->inputs[std::min(input, definition_->inputs.size() - 1)];
}

Columns Op::run_kernel(std::span<const Column> inputs, std::span<const Key> keys) const {
  Columns outputs;
  try {
    outputs = kernel_({inputs, keys, std::ssize(keys)});
  } catch (Error& error) {
    if (error.blame == Blame::kUnstated && error.code == Code::kInvalidArgument) {
      error.blame = Blame::kData;
    }
    throw;
  }
  for (Column& output : outputs) {
    if (!is_indirect(output.dtype()) || output.referents()) continue;
    std::vector<Owner> owners;
    for (const Column& input : inputs) owners.push_back(input.referents());
    output.set_referents(own_all(std::move(owners)));
  }
  return outputs;
}

Columns Op::run_row(std::span<const Column> inputs, std::span<const Key> keys, size_t row) const {
  Columns slices;
  slices.reserve(inputs.size());
  for (const Column& input : inputs) slices.push_back(input.slice(static_cast<int64_t>(row), 1));
  return run_kernel(slices, keys.subspan(row, 1));
}

Columns Op::run(std::span<Column> inputs, std::span<const Key> keys) const {
  if (keys.size() == 1) return run_kernel(inputs, keys);

  if (!traits_.keyed && !traits_.impure &&
      std::all_of(inputs.begin(), inputs.end(), std::mem_fn(&Column::is_constant))) {
    Columns outputs = run_row(inputs, keys, 0);
    for (Column& output : outputs) output = output.repeated(std::ssize(keys));
    return outputs;
  }

  bool together = true;
  for (size_t index = 0; index < inputs.size() && together; ++index) {
    together = can_meet(layout_of(index), inputs[index]);
  }
  if (together) {
    for (size_t index = 0; index < inputs.size(); ++index) {
      const Layout layout = layout_of(index);
      if (layout == Layout::kPacked ||
          (layout == Layout::kUniform && !inputs[index].is_constant())) {
        inputs[index] = packed(inputs[index]);
      }
    }
    return run_kernel(inputs, keys);
  }

  std::vector<Columns> rows;
  rows.reserve(keys.size());
  for (size_t row = 0; row < keys.size(); ++row) rows.push_back(run_row(inputs, keys, row));
  return join_results(rows);
}

}  // namespace feedline
