#include "pipeline/plan.h"

#include "base/random.h"
#include "ops/op.h"
#include "pipeline/meter.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

size_t bytes_kept_alive(const Column& column) {
  Footprint footprint;
  column.add_to(footprint);
  return footprint.heap_bytes + footprint.mapped_bytes;
}

struct BoundPlan final : DatasetValue {
  StagePtr start(const Scope& scope, const Position& position) const override {
    Scope bound = scope;
    bound.arguments = arguments;
    return plan->start(bound, position);
  }

  // "sized_by" is a dataset of the same length, or a tensor with a slice for each element.
  int64_t length() const override {
    const std::optional<Column> measure =
        plan->attrs()["sized_by"].bound(*arguments).optional_tensor();
    if (!measure) return kUnknownLength;
    return measure->shape().rank() == 0 ? length_of_value(*measure) : measure->shape()[0];
  }
  Attr source_attrs() const override { return plan->source_attrs().bound(*arguments); }

  void add_parts_to(Footprint& footprint) const override {
    for (const Column& argument : *arguments) argument.add_to(footprint);
  }

  size_t held_value_bytes() const override {
    size_t bytes = 0;
    for (const Column& argument : *arguments) {
      bytes += std::min(value_bytes(argument), bytes_kept_alive(argument));
    }
    return bytes;
  }

  // Arguments that many datasets share, such as constants, keep nothing else alive, and stay.
  std::shared_ptr<const Object> detached() const override {
    Columns copies = *arguments;
    for (Column& argument : copies) {
      if (bytes_kept_alive(argument) > 2 * value_bytes(argument)) argument = deep_copy(argument);
    }
    auto copy = std::make_shared<BoundPlan>(*this);
    copy->arguments = std::make_shared<const Columns>(std::move(copies));
    return copy;
  }

  std::shared_ptr<const Plan> plan;
  std::shared_ptr<const Columns> arguments;
};

// Makes a dataset of "plan", with the inputs as its arguments.
Kernel make_bind(const Attr& attrs) {
  return [plan = attrs["plan"].object<Plan>()](const Call& call) -> Columns {
    auto value = std::make_shared<BoundPlan>();
    value->plan = plan;
    value->arguments = std::make_shared<const Columns>(call.inputs.begin(), call.inputs.end());
    return {Column::of_object(std::move(value)).repeated(call.rows)};
  };
}

const Registration kBind("bind_plan", make_bind, {Layout::kShared});

}  // namespace

void Epochs::raise_to(const std::vector<uint64_t>& others) {
  if (begun.size() < others.size()) begun.resize(others.size());
  for (size_t index = 0; index < others.size(); ++index) {
    if (others[index] <= begun[index]) continue;
    begun[index] = others[index];
    ++changes;
  }
}

Scope Scope::within(Key key, Epochs* epochs) {
  return {.epochs = epochs, .key = key.element, .arguments = nullptr, .call = key.for_draw(true)};
}

uint64_t Scope::begin_epoch(const Attr& counter) const {
  if (counter.is_none()) return 0;
  const auto index = static_cast<size_t>(counter.integer());
  // A dataset that is a value may be run apart from the plan whose counters it names.
  if (index >= epochs->begun.size()) epochs->begun.resize(index + 1);
  if (epochs->follow_keys) return distant_epoch(epochs->begun[index], key);
  ++epochs->changes;
  return epochs->begun[index]++;
}

uint64_t Scope::begin_shuffle(const Attr& counter) const {
  return counter.is_none() ? repetition : begin_epoch(counter);
}

uint64_t Scope::first_call() const { return derive_key(call, repetition); }

Scope Scope::branch(uint64_t number) const {
  Scope branched = *this;
  branched.key = derive_key(key, number);
  return branched;
}

Scope Scope::counting_in(Epochs* own) const {
  Scope apart = *this;
  apart.epochs = own;
  return apart;
}

StagePtr StageSetup::start_input(const Position& at) const {
  return inputs.at(0)->start(scope, at);
}

uint64_t StageSetup::begin_epoch_key() const {
  return derive_key(scope.key, scope.begin_epoch(attrs["counter"]));
}

Plan::Plan(const std::string& kind, Attr attrs, Inputs inputs)
    : factory_(find_in_registry<StageFactory>(kind, "stage")),
      attrs_(std::move(attrs)),
      inputs_(std::move(inputs)) {}

StagePtr Plan::start(const Scope& scope, const Position& position) const {
  Meter* meter = Meter::current();
  const Attr& number = attrs_["meter"];
  if (meter != nullptr && !number.is_none()) meter = &meter->meters[number.integer()];
  const Charging charging(meter);
  StagePtr stage = !scope.arguments || scope.arguments->empty()
                       ? factory_({attrs_, inputs_, scope, position})
                       : factory_({attrs_.bound(*scope.arguments), inputs_, scope, position});
  stage->start_at(position, scope.epochs);
  return stage;
}

std::vector<std::string> registered_stages() {
  std::vector<std::string> kinds;
  for (const auto& [kind, factory] : registry<StageFactory>()) kinds.push_back(kind);
  return kinds;
}

const DatasetValue* dataset_in(const Column& value, int64_t row) {
  if (value.dtype() != DType::kVariant || value.size(row) != 1) return nullptr;
  return dynamic_cast<const DatasetValue*>(value.data<Handle>(row)->object);
}

int64_t length_of_value(const Column& value) {
  const DatasetValue* dataset = dataset_in(value, 0);
  return dataset == nullptr ? kUnknownLength : dataset->length();
}

StagePtr start_value(const Column& value, const Scope& scope, const Position& position) {
  const DatasetValue* dataset = dataset_in(value, 0);
  if (dataset == nullptr) invalid("Expected a dataset, but found a ", value.dtype(), " tensor.");
  return dataset->start(scope, position);
}

}  // namespace feedline
