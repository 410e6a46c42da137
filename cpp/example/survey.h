// Tallies what a set of records holds, without a spec.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "example/contents.h"

namespace feedline {

struct FeatureTally {
  void add(const Contents::Entry& entry);

  int64_t records = 0;  // That have it, with a kind.
  int kinds = 0;        // Bit `Kind` is set for each kind seen.
  // The number of values in a record or, for a feature list, in a step.
  int64_t fewest = INT64_MAX;
  int64_t most = 0;
};

struct Survey {
  // Throws for a record that is neither an Example nor a SequenceExample, with its index as item.
  void add(std::span<const std::string_view> messages);

  int64_t records = 0;
  std::map<std::string, FeatureTally, std::less<>> features;
  std::map<std::string, FeatureTally, std::less<>> feature_lists;
};

}  // namespace feedline
