#include "pipeline/lookup.h"

namespace feedline {
namespace {

Fetch make_fetch(const Attr& attrs) {
  return find_in_registry<Fetch (*)(const Attr&)>(attrs["kind"].text(), "lookup")(attrs);
}

struct DescribedLookup final : Lookup {
  explicit DescribedLookup(const Attr& attrs) : function(make_fetch(attrs)) {}
  Run fetch(Wanted wanted) const override { return function(std::move(wanted)); }

  Fetch function;
};

}  // namespace

std::shared_ptr<const Lookup> make_lookup(const Attr& attrs) {
  return std::make_shared<DescribedLookup>(attrs);
}

std::vector<Fetch> input_lookups(const Attr& attrs) {
  std::vector<Fetch> inputs;
  for (const Attr& input : attrs["inputs"].list()) inputs.push_back(make_fetch(input));
  return inputs;
}

}  // namespace feedline
