#include "example/survey.h"

#include <algorithm>

#include "base/error.h"

namespace feedline {

void FeatureTally::add(const Contents::Entry& entry) {
  if (!entry.is_list && entry.steps[0].list.kind == Kind::kNone) return;
  ++records;
  for (const Contents::Values& step : entry.steps) {
    if (step.list.kind != Kind::kNone) kinds |= 1 << static_cast<int>(step.list.kind);
    fewest = std::min(fewest, step.count);
    most = std::max(most, step.count);
  }
}

void Survey::add(std::span<const std::string_view> messages) {
  Contents contents;
  for (size_t index = 0; index < messages.size(); ++index) {
    try {
      contents.read(messages[index]);
    } catch (Error& error) {
      error.item = static_cast<int64_t>(index);
      throw;
    }
    for (const Contents::Entry& entry : contents.entries()) {
      (entry.is_list ? feature_lists : features)[std::string(entry.key)].add(entry);
    }
    ++records;
  }
}

}  // namespace feedline
