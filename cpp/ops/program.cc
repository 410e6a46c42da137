#include "ops/program.h"

#include "base/cancel.h"

namespace feedline {

Program::Program(const Attr& description)
    : slots_(description["slots"].integer()),
      inputs_(description["inputs"].integers()),
      outputs_(description["outputs"].integers()) {
  for (const Attr& constant : description["constants"].list()) {
    constants_.emplace_back(constant.list().at(0).integer(), constant.list().at(1).tensor());
    constants_.back().second.make_lasting();
  }
  for (const Attr& node : description["nodes"].list()) {
    const Attr::List& parts = node.list();
    nodes_.push_back({Op(parts.at(0).text(), parts.at(1)),
                      site_of(parts.at(1)),
                      parts.at(2).integers(),
                      parts.at(3).integers(),
                      {}});
    traits_ |= nodes_.back().op.traits();
  }
  find_dead_slots();
}

void Program::find_dead_slots() {
  std::vector<bool> needed_later(slots_);
  for (const int64_t slot : outputs_) needed_later.at(slot) = true;
  for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
    for (const auto* slots : {&node->outputs, &node->inputs}) {
      for (const int64_t slot : *slots) {
        if (!needed_later.at(slot)) node->dead.push_back(slot);
        needed_later[slot] = true;
      }
    }
  }
}

Columns Program::run(Columns inputs, std::span<const Key> keys) const {
  if (inputs.size() != inputs_.size()) {
    invalid("The function takes ", inputs_.size(), " tensors, but the element has ", inputs.size());
  }
  Columns slots(slots_);
  for (size_t index = 0; index < inputs.size(); ++index) {
    slots[inputs_[index]] = std::move(inputs[index]);
  }
  for (const auto& [slot, value] : constants_) slots[slot] = value.repeated(std::ssize(keys));

  Columns values = std::move(inputs);
  Timed timed;
  for (const Node& node : nodes_) {
    check_cancelled();
    timed.turn_to(node.site);
    values.clear();
    for (const int64_t slot : node.inputs) values.push_back(slots[slot]);
    Columns results = node.op.run(values, keys);
    if (results.size() != node.outputs.size()) {
      fail(Code::kInternal, "An operation gave ", results.size(), " results, not ",
           node.outputs.size());
    }
    for (size_t index = 0; index < results.size(); ++index) {
      slots[node.outputs[index]] = std::move(results[index]);
    }
    for (const int64_t slot : node.dead) slots[slot] = Column();
  }
  values.clear();
  values.reserve(outputs_.size());
  for (const int64_t slot : outputs_) values.push_back(slots[slot]);
  return values;
}

}  // namespace feedline
