// What the machine offers. These functions may be called from any thread.
#pragma once

#include <cstdint>

namespace feedline {

struct CpuFeatures {
  bool sse42 = false;
  bool pclmul = false;
  bool avx2 = false;     // Together with FMA, BMI1, BMI2 and POPCNT. Every such CPU has F16C.
  bool vpclmul = false;  // Together with all the above.
  bool arm_crc = false;
};

// Detected at the first call. All are false when FEEDLINE_CPU=portable.
const CpuFeatures& cpu_features();

// The cores that affinity and a container's CPU quota leave to this process; at least one.
// Reads files each time, so keep the answer.
int usable_cores();
// Of those, this process's share among the ranks of a job on this machine.
int share_of_cores();

// It rises whenever the calling thread (on macOS, any thread) has to wait, as for a disk or a lock.
int64_t count_sleeps();

}  // namespace feedline
