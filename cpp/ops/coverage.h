// Which kernels have run, so that the benchmarks can show that they leave none out.
#pragma once

#include <atomic>
#include <map>
#include <string>

namespace feedline {

// To be set whenever the kernel of this registered operation runs. It lives for ever.
std::atomic<bool>& has_run_flag(const std::string& name);

// For each registered operation, whether it has run since the last call of this function.
std::map<std::string, bool> take_kernel_coverage();

}  // namespace feedline
