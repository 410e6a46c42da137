// Preloaded, it makes every pread as slow as on a network mount, and counts those that overlap.

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>

namespace {

std::atomic<int> under_way{0};
std::atomic<int> overlaps{0};

}  // namespace

extern "C" ssize_t pread(int file, void* to, size_t size, off_t offset) {
  static const auto real = reinterpret_cast<decltype(&pread)>(dlsym(RTLD_NEXT, "pread"));
  if (under_way++ > 0) ++overlaps;
  usleep(5000);
  --under_way;
  return real(file, to, size, offset);
}

extern "C" int overlapping_reads() { return overlaps; }
