// Variables: values that last from one run of a session to the next.
#include <mutex>
#include <optional>

#include "ops/program.h"
#include "session/resource.h"

namespace feedline {
namespace {

struct Variable final : Object {
  explicit Variable(const Attr& attrs) : advice(attrs["advice"].text()) {}

  const Column& known_value() const {
    if (!value) fail(Code::kFailedPrecondition, advice);
    return *value;
  }

  const std::string advice;  // For one who reads it too early.
  std::mutex mutex;
  std::optional<Column> value;
};

Columns read_variable(const Call& call) {
  auto& variable = resource<Variable>(call[0]);
  const std::lock_guard lock(variable.mutex);
  return {variable.known_value()};
}

Columns variable_has_value(const Call& call) {
  auto& variable = resource<Variable>(call[0]);
  const std::lock_guard lock(variable.mutex);
  return {scalar_column(DType::kBool, variable.value.has_value())};
}

Columns assign_variable(const Call& call) {
  auto& variable = resource<Variable>(call[0]);
  const std::lock_guard lock(variable.mutex);
  variable.value = call[1];
  return {call[1]};
}

// Replaces the value by what "program", which must not call Python, makes of it and the other
// input.
Kernel make_update(const Attr& attrs) {
  return [program = attrs["program"].object<Program>()](const Call& call) -> Columns {
    auto& variable = resource<Variable>(call[0]);
    const std::lock_guard lock(variable.mutex);
    variable.value = program->run({variable.known_value(), call[1]}, call.keys).at(0);
    return {*variable.value};
  };
}

// Adds one, and gives the value from before.
Columns count_up_to(const Call& call) {
  auto& variable = resource<Variable>(call[0]);
  const std::lock_guard lock(variable.mutex);
  const Column before = variable.known_value();
  const int64_t count = before.integer();
  if (count >= call[1].integer()) {
    fail(Code::kOutOfRange, "The count has reached its limit of ", call[1].integer(), ".");
  }
  variable.value = before.dtype() == DType::kInt32
                       ? scalar_column(DType::kInt32, static_cast<int32_t>(count + 1))
                       : scalar_column(DType::kInt64, count + 1);
  return {before};
}

const Registration kNewVariable(with_effects("new_variable", make_resource<Variable>));
const Registration kReadVariable(with_effects("read_variable", stateless(read_variable)));
const Registration kHasValue(with_effects("variable_has_value", stateless(variable_has_value)));
const Registration kAssignVariable(with_effects("assign_variable", stateless(assign_variable)));
const Registration kUpdateVariable(with_effects("update_variable", make_update));
const Registration kCountUpTo(with_effects("count_up_to", stateless(count_up_to)));

}  // namespace
}  // namespace feedline
