// The message parser under a spec that the input chooses. A record must give the same values
// beside others as it does alone.
#pragma once

#include <array>
#include <optional>

#include "example/parser.h"
#include "example/survey.h"
#include "fuzzing.h"

namespace feedline::fuzz {

inline Column zeros(Kind kind, const Shape& shape) {
  Column column = Column::allocate(dtype_of(kind), 1, shape);
  std::memset(column.mutable_data(), 0, column.row_bytes());
  return column;
}

inline FeatureSpec choose_spec(FuzzedDataProvider& input, FeatureSpec::Form last_form) {
  using Form = FeatureSpec::Form;
  FeatureSpec spec;
  spec.key = input.PickValueInArray({"bytes", "floats", "ints", "a key of more than two words"});
  spec.kind = input.PickValueInArray({Kind::kBytes, Kind::kFloat, Kind::kInt64});
  spec.form = static_cast<Form>(input.ConsumeIntegralInRange(0, static_cast<int>(last_form)));
  const int size = input.ConsumeIntegralInRange(0, 3);
  if (size > 0 && spec.form != Form::kVariableSteps) spec.shape.push_back(size);
  spec.required = input.ConsumeBool();
  spec.wanted = !input.ConsumeBool();
  if (spec.form == Form::kFixed) {
    if (!spec.required) spec.default_value = zeros(spec.kind, spec.shape);
  } else if (spec.form != Form::kVariableSteps && input.ConsumeBool()) {
    spec.padding = zeros(spec.kind, {});
  }
  return spec;
}

// What each record gave, or nothing if any was refused.
inline std::optional<std::vector<std::string>> parse_all(
    const Parser& parser, std::span<const std::string_view> records) {
  std::vector<std::string> rows(records.size());
  try {
    const std::vector<ParsedFeature> features = parser.parse(records, nullptr);
    for (size_t index = 0; index < features.size(); ++index) {
      const FeatureSpec& spec = parser.specs()[index];
      for (int64_t row = 0; spec.wanted && row < std::ssize(rows); ++row) {
        const std::string values = contents(features[index].values, row);
        if (!spec.padding) rows[row] += values;  // Padding depends on the other records.
        rows[row] += contents(features[index].lengths, row);
        rows[row] += contents(features[index].step_lengths, row);
      }
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  return rows;
}

inline void check_messages(FuzzedDataProvider input, FeatureSpec::Form last_form) {
  std::vector<FeatureSpec> specs(input.ConsumeIntegralInRange(1, 4));
  for (FeatureSpec& spec : specs) spec = choose_spec(input, last_form);
  const Parser parser(specs, {.closed = input.ConsumeBool()});

  const ExactBytes first(input.ConsumeRandomLengthString());
  const ExactBytes second(input.ConsumeRemainingBytesAsString());
  const std::array records = {first.view(), second.view(), first.view()};
  const auto one = parse_all(parser, std::span(records).subspan(0, 1));
  const auto other = parse_all(parser, std::span(records).subspan(1, 1));
  const auto together = parse_all(parser, records);
  require(together.has_value() == (one && other), "records fail together only if one fails alone");
  require(!together || *together == std::vector{one->at(0), other->at(0), one->at(0)},
          "a record gives the same values beside others");
  try {
    Survey().add(records);
  } catch (const Error& error) {
    require(error.item == 0 || error.item == 1, "a survey names the first bad record");
  }
}

}  // namespace feedline::fuzz
