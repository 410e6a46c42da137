#include "ops/coverage.h"

#include "ops/op.h"

namespace feedline {
namespace {

using Flags = std::map<std::string, std::atomic<bool>>;

// Never destroyed, like the registry.
Flags& flags() {
  static Flags* const all = [] {
    auto* made = new Flags();
    for (const auto& entry : registry<OpDefinition>()) made->emplace(entry.first, false);
    return made;
  }();
  return *all;
}

}  // namespace

std::atomic<bool>& has_run_flag(const std::string& name) { return flags().at(name); }

std::map<std::string, bool> take_kernel_coverage() {
  std::map<std::string, bool> coverage;
  for (auto& [name, flag] : flags()) coverage[name] = flag.exchange(false);
  return coverage;
}

}  // namespace feedline
