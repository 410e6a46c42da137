#include "example/diagnosis.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace feedline {
namespace {

constexpr size_t kMostKeysShown = 40;

std::set<std::string> keys_in(std::string_view record, uint32_t field) {
  std::set<std::string> keys;
  Arena arena;
  for_each_field(record, field, [&](std::string_view map) {
    for_each_field(map, 1,
                   [&](std::string_view entry) { keys.emplace(read_map_entry(entry, arena).key); });
  });
  return keys;
}

// The other map was not needed for the parse, and may hold anything.
std::set<std::string> keys_if_any(std::string_view record, uint32_t field) {
  try {
    return keys_in(record, field);
  } catch (const Error&) {
    return {};
  }
}

size_t edit_distance(std::string_view a, std::string_view b) {
  constexpr size_t kLongest = 200;
  a = a.substr(0, kLongest);
  b = b.substr(0, kLongest);
  std::vector<size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    size_t diagonal = costs[0]++;
    for (size_t index = 1; index <= b.size(); ++index) {
      const size_t replace = diagonal + (letter == b[index - 1] ? 0 : 1);
      diagonal = costs[index];
      costs[index] = std::min({replace, diagonal + 1, costs[index - 1] + 1});
    }
  }
  return costs.back();
}

std::string list_keys(const std::set<std::string>& keys) {
  std::string text;
  size_t shown = 0;
  for (const std::string& key : keys) {
    if (shown == kMostKeysShown) return join_text(text, " and ", keys.size() - shown, " more");
    text += (shown++ == 0 ? "" : ", ") + quote(key);
  }
  return text;
}

std::string suggest(const std::set<std::string>& keys, const std::string& wanted) {
  const std::string* nearest = nullptr;
  size_t least = SIZE_MAX;
  for (const std::string& key : keys) {
    const bool contains = key.find(wanted) != std::string::npos;
    const size_t distance = contains ? 1 : edit_distance(key, wanted);
    if (distance < least) nearest = &key;
    least = std::min(least, distance);
  }
  return join_text(" The nearest is ", quote(*nearest), ".");
}

std::string name_of(const FeatureSpec& spec) {
  return (spec.is_list() ? "Feature list " : "Feature ") + quote(spec.key);
}

}  // namespace

void fail_missing(const FeatureSpec& spec, std::string_view record) {
  const std::set<std::string> keys = keys_in(record, spec.is_list() ? 2 : 1);
  const std::set<std::string> others = keys_if_any(record, spec.is_list() ? 1 : 2);
  const char* remedy = spec.is_list() ? " If it may be absent, set allow_missing=True."
                                      : " If it may be absent, give it a default_value.";
  if (keys.contains(spec.key)) {
    invalid(name_of(spec), " is required, but this record stores it with no value.", remedy);
  }
  std::string text = name_of(spec) + " is required, but this record has ";
  text += keys.empty() ? (spec.is_list() ? "no feature lists." : "no features.")
                       : "only " + list_keys(keys) + "." + suggest(keys, spec.key);
  if (!spec.is_list() && !others.empty()) {
    invalid(text, " It is a SequenceExample with the feature lists ", list_keys(others),
            ": parse it with parse_single_sequence_example.");
  }
  if (others.contains(spec.key)) {
    invalid(text, " It has an ordinary feature of that name: ask for it in context_features.");
  }
  invalid(text, remedy);
}

void fail_wrong_kind(const FeatureSpec& spec, Kind found) {
  invalid(name_of(spec), " holds ", dtype_of(found), " values, but the spec asks for ",
          dtype_of(spec.kind), ". Ask for ", dtype_of(found), ", and convert it afterwards.");
}

void fail_wrong_count(const FeatureSpec& spec, int64_t found, int64_t step) {
  invalid(name_of(spec), " holds ", found, found == 1 ? " value" : " values",
          step >= 0 ? join_text(" at step ", step) : "", ", but the shape ", spec.shape, " needs ",
          spec.form == FeatureSpec::Form::kVariable ? "a multiple of " : "", spec.shape.size(),
          ". Correct the shape or, if lengths vary, use VarLenFeature or RaggedFeature.");
}

}  // namespace feedline
