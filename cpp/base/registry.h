// Things that register themselves by name as the program starts, and are only looked up afterwards.
#pragma once

#include <string>
#include <unordered_map>

#include "base/error.h"

namespace feedline {

// There is one for each type. It is never destroyed, because workers may run during the exit.
template <typename Entry>
std::unordered_map<std::string, Entry>& registry() {
  static auto* const entries = new std::unordered_map<std::string, Entry>();
  return *entries;
}

// Making one adds the entry.
template <typename Entry>
struct Registered {
  Registered(const std::string& name, const Entry& entry) {
    if (registry<Entry>().emplace(name, entry).second) return;
    fail(Code::kInternal, "The name ", quote(name), " is registered twice.");
  }
};

// `what` is the word for an entry, such as "stage".
template <typename Entry>
const Entry& find_in_registry(const std::string& name, const char* what) {
  const auto found = registry<Entry>().find(name);
  if (found != registry<Entry>().end()) return found->second;
  fail(Code::kInternal, "No ", what, " is named ", quote(name), ".");
}

}  // namespace feedline
