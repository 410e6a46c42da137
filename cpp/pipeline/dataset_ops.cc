// Operations that stages are composed with.
#include <algorithm>
#include <cmath>

#include "ops/math/draws.h"
#include "ops/op.h"
#include "pipeline/losses.h"
#include "pipeline/plan.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

Columns only_element(const Column& dataset, Key key) {
  Epochs epochs;
  const StagePtr stage = start_value(dataset, Scope::within(key, &epochs));
  Run run;
  Losses losses;
  while (run.size() < 2 && consume(*stage, run, 1, losses) > 0) {
    if (run.back().failed()) throw Error(*run.back().block().error);
  }
  if (run.size() != 1) {
    invalid("Expected a dataset of one element, but it has ", run.empty() ? "none." : "more.");
  }
  return std::move(run[0]).take();
}

Columns single_element(const Call& call) {
  std::vector<Columns> rows;
  rows.reserve(call.rows);
  for (int64_t row = 0; row < call.rows; ++row) {
    rows.push_back(only_element(call[0].slice(row, 1), call.keys[row]));
  }
  return join_results(rows);
}

double fraction_of(const uint64_t* two_seeds) {
  Philox words = Stream(two_seeds[0], two_seeds[1]).open();
  return draw_uniform<double>(words);
}

// Takes int64 seeds, and draws a fraction for each two.
Columns seeded_fractions(const Call& call) {
  const int64_t count = call[0].size() / 2;
  Column fractions = Column::allocate(DType::kFloat64, call.rows, {count});
  for (int64_t index = 0; index < call.rows * count; ++index) {
    fractions.mutable_data<double>()[index] = fraction_of(call[0].data<uint64_t>() + 2 * index);
  }
  return {fractions};
}

// Takes int64 seeds and float64 weights, and draws an index into the weights for each two seeds.
Columns weighted_choices(const Call& call) {
  const int64_t count = call[0].size() / 2;
  Column choices = Column::allocate(DType::kInt64, call.rows, {count});
  std::vector<double> bounds;
  for (int64_t row = 0; row < call.rows; ++row) {
    bounds.clear();
    double total = 0;
    for (const double weight : call[1].items<double>(row)) {
      if (!std::isfinite(weight) || weight < 0) invalid("A weight cannot be ", weight, ".");
      bounds.push_back(total += weight);
    }
    if (total == 0) invalid("At least one weight must be greater than 0.");
    const auto* seeds = call[0].data<uint64_t>(row);
    for (int64_t index = 0; index < count; ++index) {
      const double draw = fraction_of(seeds + 2 * index) * total;
      choices.mutable_data<int64_t>(row)[index] =
          std::upper_bound(bounds.begin(), bounds.end() - 1, draw) - bounds.begin();
    }
  }
  return {choices};
}

const Registration kSingle("single_element", stateless(single_element), {Layout::kAny},
                           {.keyed = true, .heavy = true});
// For a dataset that calls Python.
const Registration kSingleInTurn("single_element_in_turn", stateless(single_element),
                                 {Layout::kAny}, {.keyed = true, .impure = true});
const Registration kFractions("seeded_fractions", stateless(seeded_fractions));
const Registration kChoices("weighted_choices", stateless(weighted_choices),
                            {Layout::kPacked, Layout::kAny});

}  // namespace
}  // namespace feedline
