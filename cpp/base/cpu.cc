#include "base/cpu.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string>
#include <string_view>
#include <thread>

#include <sys/resource.h>
#include <unistd.h>

#if defined(__linux__)
#include <sched.h>
#include <sys/auxv.h>
#endif

#include "base/limits.h"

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
  features.vpclmul =
      features.sse42 && features.pclmul && features.avx2 && __builtin_cpu_supports("vpclmulqdq");
#elif defined(__aarch64__) && defined(__linux__)
  features.arm_crc = (getauxval(AT_HWCAP) & HWCAP_CRC32) != 0;
#elif defined(__ARM_FEATURE_CRC32)
  features.arm_crc = true;
#endif
  return features;
}

// Process 0 is this one.
int64_t affinity_cores([[maybe_unused]] pid_t process) {
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(process, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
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

int64_t cgroup_cores() {
  int64_t cores = kUnlimited;
  for (const std::string& folder : cgroup_folders("cpu"))
    cores = std::min(cores, folder_quota(folder));
  return cores;
}

// The ranks of a job on this machine, and the cores that they have between them.
struct LocalRanks {
  int64_t count = 1;
  int64_t cores = kUnlimited;
};

// Slurm's counts look like "4(x2),3", so the first number is taken. Zero if there is none.
int64_t leading_count(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? 0 : std::max<int64_t>(0, std::strtol(text, nullptr, 10));
}

// torchrun is the parent of its ranks. It is asked at import, so that what a rank forks knows too.
const int64_t kLauncherCores = affinity_cores(getppid());

LocalRanks local_ranks() {
  if (const int64_t count = leading_count("LOCAL_WORLD_SIZE")) {
    return {count, std::max(kLauncherCores, affinity_cores(0))};
  }
  // These often bind each rank to cores of its own, which must not be divided again.
  for (const char* variable :
       {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"}) {
    if (const int64_t count = leading_count(variable)) {
      return {count, std::max<int64_t>(sysconf(_SC_NPROCESSORS_ONLN), affinity_cores(0))};
    }
  }
  return {};
}

}  // namespace

const CpuFeatures& cpu_features() {
  static const CpuFeatures features = detect_features();
  return features;
}

int usable_cores() {
  return static_cast<int>(std::max<int64_t>(1, std::min(affinity_cores(0), cgroup_cores())));
}

int share_of_cores() {
  const LocalRanks ranks = local_ranks();
  const int64_t share = std::min(ranks.cores, cgroup_cores()) / ranks.count;
  return static_cast<int>(std::max<int64_t>(1, std::min(share, affinity_cores(0))));
}

int64_t count_sleeps() {
#ifdef RUSAGE_THREAD
  constexpr int kWho = RUSAGE_THREAD;
#else
  constexpr int kWho = RUSAGE_SELF;
#endif
  rusage usage{};
  getrusage(kWho, &usage);
  return usage.ru_nvcsw;
}

}  // namespace feedline
