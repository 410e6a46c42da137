// What is asked of a record.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "example/value_list.h"
#include "tensor/column.h"

namespace feedline {

struct FeatureSpec {
  enum class Form : uint8_t {
    kFixed,          // A feature with exactly `shape`.
    kVariable,       // A feature with any number of pieces of `shape`.
    kFixedSteps,     // A feature list whose steps each have `shape`.
    kVariableSteps,  // A feature list whose steps have any lengths.
  };

  bool is_list() const { return form >= Form::kFixedSteps; }

  std::string key;
  Kind kind = Kind::kNone;
  Form form = Form::kFixed;
  Shape shape;
  bool required = false;
  // For a kFixed feature that is not required: one row of `shape`.
  std::optional<Column> default_value;
  // If present, one item, with which the other forms are padded to the longest record's length.
  std::optional<Column> padding;
  // If false, the feature is checked as ever, but `values` stays empty.
  bool wanted = true;
};

// A row for each record.
struct ParsedFeature {
  Column values;
  Column lengths;       // The number of pieces or steps. Not for kFixed.
  Column step_lengths;  // Only for kVariableSteps.
};

}  // namespace feedline
