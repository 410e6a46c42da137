#include "base/cpu.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string>
#include <string_view>
#include <thread>

#if defined(__linux__)
#include <sched.h>
#include <sys/auxv.h>
#endif

namespace feedline {
namespace {

CpuFeatures detect_features() {
  CpuFeatures features;
  const char* choice = std::getenv("FEEDLINE_CPU");
  if (choice != nullptr && std::string_view(choice) == "portable") return features;
#if defined(__x86_64__)
  __builtin_cpu_init();
  features.sse42 = __builtin_cpu_supports("sse4.2");
  features.pclmul = __builtin_cpu_supports("pclmul");
  features.avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                  __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                  __builtin_cpu_supports("popcnt");
#elif defined(__aarch64__) && defined(__linux__)
  features.arm_crc = (getauxval(AT_HWCAP) & HWCAP_CRC32) != 0;
#elif defined(__ARM_FEATURE_CRC32)
  features.arm_crc = true;
#endif
  return features;
}

int64_t affinity_cores() {
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::thread::hardware_concurrency();
}

constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

// One cgroup's own quota, rounded up to whole cores.
int64_t folder_quota(const std::string& folder) {
  int64_t quota = 0;
  int64_t period = 0;
  if (std::ifstream version2(folder + "/cpu.max"); version2) {
    version2 >> quota >> period;  // The word "max" leaves both at zero.
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : kUnlimited;
}

// Ancestors' quotas bind too, and a container may see its own group at the root of the mount.
int64_t inherited_quota(const std::string& mount, std::string group) {
  int64_t cores = folder_quota(mount);
  for (; group.starts_with('/'); group.erase(group.rfind('/'))) {
    cores = std::min(cores, folder_quota(mount + group));
  }
  return cores;
}

int64_t cgroup_cores() {
  int64_t cores = kUnlimited;
  std::ifstream groups("/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers.empty()) {
      cores = std::min(cores, inherited_quota("/sys/fs/cgroup", group));
    } else if (("," + controllers + ",").find(",cpu,") != std::string::npos) {
      cores = std::min(cores, inherited_quota("/sys/fs/cgroup/cpu", group));
    }
  }
  return cores;
}

}  // namespace

const CpuFeatures& cpu_features() {
  static const CpuFeatures features = detect_features();
  return features;
}

int usable_cores() {
  return static_cast<int>(std::max<int64_t>(1, std::min(affinity_cores(), cgroup_cores())));
}

}  // namespace feedline
