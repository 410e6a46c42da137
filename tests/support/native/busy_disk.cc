// Preloaded, it decides whether the process seems to read from a disk, and counts the requests to
// fetch pages.

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <atomic>

namespace {

constexpr int kPopulateRead = 22;

std::atomic<int> blocks_each_time{0};
std::atomic<int> blocks{0};
std::atomic<int> fetches{0};

}  // namespace

extern "C" int getrusage(int /*who*/, rusage* usage) noexcept {
  *usage = {};
  usage->ru_inblock = blocks += blocks_each_time;
  return 0;
}

extern "C" int madvise(void* start, size_t size, int advice) noexcept {
  static const auto real = reinterpret_cast<decltype(&madvise)>(dlsym(RTLD_NEXT, "madvise"));
  if (advice == kPopulateRead) ++fetches;
  return real(start, size, advice);
}

extern "C" void start_the_disk() { blocks_each_time = 1; }

extern "C" int fetched_spans() { return fetches; }
