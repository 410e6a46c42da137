#include "example/survey.h"

#include <algorithm>

#include "base/error.h"
#include "example/value_list.h"

namespace feedline {
namespace {

using Entries = std::map<std::string_view, std::string_view>;

// Many messages are an Example with nothing but unknown fields. Here that is taken as a sign of
// another kind of message, though a parser would let it pass.
void require_only_fields(std::string_view message, uint32_t highest) {
  while (!message.empty()) {
    const Field field = take_field(message);
    if (field.type != WireType::kBytes || field.number > highest) {
      fail_malformed("it has fields that those messages lack");
    }
  }
}

Entries entries_of(std::string_view record, uint32_t field, Arena& arena) {
  Entries entries;
  for_each_field(record, field, [&](std::string_view map) {
    require_only_fields(map, 1);
    for_each_field(map, 1, [&](std::string_view bytes) {
      require_only_fields(bytes, 2);
      const MapEntry entry = read_map_entry(bytes, arena);
      entries[entry.key] = entry.value;
    });
  });
  return entries;
}

// Returns whether the feature has a kind.
bool tally_values(std::string_view feature, FeatureTally& tally, Arena& arena) {
  require_only_fields(feature, 3);
  const ValueList list = read_list(feature, arena);
  if (list.kind == Kind::kNone) return false;
  const int64_t count = list.count();
  tally.kinds |= 1 << static_cast<int>(list.kind);
  tally.fewest = std::min(tally.fewest, count);
  tally.most = std::max(tally.most, count);
  return true;
}

void add_record(std::string_view record, Survey& survey) {
  Arena arena;
  require_only_fields(record, 2);
  for (const auto& [key, feature] : entries_of(record, 1, arena)) {
    FeatureTally& tally = survey.features[std::string(key)];
    if (tally_values(feature, tally, arena)) ++tally.records;
  }
  for (const auto& [key, steps] : entries_of(record, 2, arena)) {
    require_only_fields(steps, 1);
    FeatureTally& tally = survey.feature_lists[std::string(key)];
    ++tally.records;
    for_each_field(steps, 1, [&](std::string_view step) {
      if (!tally_values(step, tally, arena)) tally.fewest = 0;
    });
  }
  ++survey.records;
}

}  // namespace

void Survey::add(std::span<const std::string_view> messages) {
  for (size_t index = 0; index < messages.size(); ++index) {
    try {
      add_record(messages[index], *this);
    } catch (Error& error) {
      error.item = static_cast<int64_t>(index);
      throw;
    }
  }
}

}  // namespace feedline
