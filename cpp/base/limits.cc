#include "base/limits.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>

#include "base/error.h"
#include "base/pool.h"

namespace feedline {
namespace {

std::atomic<size_t> live_readers{0};

// The number behind `key` in a file of names and numbers.
std::optional<uint64_t> statistic(const std::string& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    if (uint64_t value = 0; word == key && file >> value) return value;
  }
  return std::nullopt;
}

struct Allowance {
  uint64_t most;
  uint64_t used;
};

std::vector<Allowance> memory_allowances() {
  const auto kibibytes = [](const char* path, const char* key) {
    return statistic(path, key).value_or(0) << 10;
  };
  const uint64_t machine =
      sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) + kibibytes("/proc/meminfo", "SwapTotal:");
  const uint64_t spare =
      kibibytes("/proc/meminfo", "MemAvailable:") + kibibytes("/proc/meminfo", "SwapFree:");
  std::vector<Allowance> found = {{machine, spare == 0 ? 0 : machine - std::min(machine, spare)}};
  for (const std::string& folder : cgroup_folders("memory")) {
    for (const auto& [limit, used] :
         {std::pair("/memory.max", "anon"), {"/memory.limit_in_bytes", "total_rss"}}) {
      // The word "max" fails to be read.
      if (uint64_t most = 0; std::ifstream(folder + limit) >> most && most < machine) {
        found.push_back({most, statistic(folder + "/memory.stat", used).value_or(0)});
      }
    }
  }
  for (const auto& [resource, used] : {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}}) {
    if (rlimit own{}; getrlimit(resource, &own) == 0 && own.rlim_cur != RLIM_INFINITY) {
      found.push_back({own.rlim_cur, kibibytes("/proc/self/status", used)});
    }
  }
  return found;
}

}  // namespace

constinit Limit max_pixels("max_pixels", [] { return uint64_t{1} << 28; });
constinit Limit max_record_size("max_record_size", [] { return uint64_t{2} << 30; });
constinit Limit max_padded_size("max_padded_size", [] { return uint64_t{8} << 30; });
constinit Limit memory_limit("memory_limit", [] { return usable_memory() / 8; });

uint64_t Limit::get() const {
  uint64_t value = value_.load(std::memory_order_relaxed);
  if (value != 0) return value;
  const uint64_t found = find_default_();
  return value_.compare_exchange_strong(value, found) ? found : value;
}

std::string Limit::advice() const {
  return join_text(": the limit is ", get(),
                   ". If that size is right, raise the limit with feedline.configure(", name_,
                   "=...).");
}

size_t work_budget() {
  return std::clamp<size_t>(memory_limit.get() / 8 / pool::threads(), 1 << 20, 32 << 20);
}

ReaderShare::ReaderShare(size_t count) : count_(count) { live_readers += count_; }

ReaderShare::~ReaderShare() { live_readers -= count_; }

size_t ReaderShare::bytes() {
  return memory_limit.get() / 4 / std::max<size_t>(live_readers.load(std::memory_order_relaxed), 4);
}

Limit& limit_named(std::string_view name) {
  for (Limit* limit : {&max_pixels, &max_record_size, &max_padded_size, &memory_limit}) {
    if (limit->name() == name) return *limit;
  }
  fail(Code::kInternal, "No limit is named ", quote(name), ".");
}

uint64_t usable_memory() {
  uint64_t bytes = UINT64_MAX;
  for (const Allowance& each : memory_allowances()) bytes = std::min(bytes, each.most);
  return bytes;
}

uint64_t spare_memory() {
  uint64_t bytes = UINT64_MAX;
  for (const Allowance& each : memory_allowances()) {
    bytes = std::min(bytes, each.most - std::min(each.most, each.used));
  }
  return bytes;
}

std::vector<std::string> cgroup_folders(const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream groups("/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    std::string mount = "/sys/fs/cgroup";
    if (!controllers.empty()) {
      if (("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
      mount += "/" + controller;
    }
    // Ancestors' limits bind too, and a container may see its own group at the root of the mount.
    folders.push_back(mount);
    for (; group.starts_with('/'); group.erase(group.rfind('/'))) folders.push_back(mount + group);
  }
  return folders;
}

}  // namespace feedline
