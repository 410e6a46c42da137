// The errors for a record that does not match its spec. They look at it again, at leisure.
#pragma once

#include <cstdint>
#include <string_view>

#include "example/feature_spec.h"

namespace feedline {

[[noreturn]] void fail_missing(const FeatureSpec& spec, std::string_view record);
[[noreturn]] void fail_wrong_kind(const FeatureSpec& spec, Kind found);
// `step` is negative outside a feature list.
[[noreturn]] void fail_wrong_count(const FeatureSpec& spec, int64_t found, int64_t step = -1);

}  // namespace feedline
