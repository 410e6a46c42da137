// Feature crosses: every way to pick one item from each of several lists.
//
// The kernels take values and row splits for each feature, and give those of the crosses.
#include <farmhash.h>

#include "ops/strings/hashes.h"
#include "ops/strings/items.h"
#include "ops/strings/lists.h"

namespace feedline {
namespace {

constexpr int64_t kMostCrosses = int64_t{1} << 28;

template <typename Item>
int64_t count_crosses(const std::vector<std::span<const Item>>& lists) {
  int64_t count = 1;
  for (const auto& list : lists) {
    count = std::min(count * std::min(std::ssize(list), kMostCrosses), kMostCrosses);
  }
  if (count == kMostCrosses) invalid("A row has ", kMostCrosses, " crosses or more.");
  return count;
}

// `combine` takes the number of features and a function for the item picked from each. The last
// feature's changes fastest.
template <typename Item, typename Combine>
ListRows<Item> cross_all(std::span<const Column> parts, const Combine& combine) {
  ListRows<Item> result;
  std::vector<Lists> features;
  std::vector<std::span<const Item>> lists(parts.size() / 2);
  std::vector<size_t> picks(lists.size());
  for (int64_t row = 0; row < parts[0].rows(); ++row) {
    features.clear();
    for (size_t at = 0; at < parts.size(); at += 2) {
      const int64_t count = features.emplace_back(parts.subspan(at, 2), row).count();
      if (count != features[0].count()) {
        invalid("Features with ", features[0].count(), " and ", count, " rows cannot be crossed.");
      }
    }
    for (int64_t list = 0; list < features[0].count(); ++list) {
      for (size_t at = 0; at < lists.size(); ++at) lists[at] = features[at].template at<Item>(list);
      const int64_t count = count_crosses(lists);
      for (Item& cross : std::span(result.items.extend(count), count)) {
        cross = combine(std::ssize(lists), [&](int64_t at) { return lists[at][picks[at]]; });
        // Like an odometer, which is back at zero after the last cross.
        for (size_t at = lists.size(); at-- > 0 && ++picks[at] == lists[at].size();) picks[at] = 0;
      }
      result.end_list();
    }
    result.end_row();
  }
  return result;
}

// The values are strings.
Columns cross_strings(const Call& call, const Attr& attrs) {
  const std::string separator = attrs["separator"].text();
  StringWriter out;
  const auto result = cross_all<std::string_view>(call.inputs, [&](int64_t count, auto picked) {
    return joined(count, separator, out, picked);
  });
  return result.finish(DType::kString, out.release());
}

// The values are strings or int64.
Columns cross_hashed(const Call& call, const Attr& attrs) {
  const auto key = static_cast<uint64_t>(attrs["key"].integer());
  const auto buckets = static_cast<uint64_t>(attrs["buckets"].integer());
  Columns parts(call.inputs.begin(), call.inputs.end());
  for (Column& part : parts) {
    if (part.dtype() != DType::kString) continue;
    part = map_items(part, DType::kInt64, [](std::string_view text) {
      return static_cast<int64_t>(util::Fingerprint64(text.data(), text.size()));
    });
  }
  const auto result = cross_all<int64_t>(parts, [&](int64_t count, auto picked) {
    uint64_t hash = key;
    for (int64_t at = 0; at < count; ++at) hash = chain_hashes(hash, picked(at));
    return static_cast<int64_t>(hash % (buckets == 0 ? uint64_t{INT64_MAX} : buckets));
  });
  return result.finish(DType::kInt64);
}

const Registration kCross("cross", with_attrs(cross_strings), {Layout::kAny});
const Registration kCrossHashed("cross_hashed", with_attrs(cross_hashed), {Layout::kAny});

}  // namespace
}  // namespace feedline
