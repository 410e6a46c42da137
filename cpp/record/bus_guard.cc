#include "record/bus_guard.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <mutex>

#include "base/fork.h"

namespace feedline {
namespace {

// The handler may run at any moment, so all that it reads is static and takes no lock.
struct GuardSlot {
  std::atomic<bool> taken;
  std::atomic<bool> tripped;
  std::atomic<const char*> start;  // Set last and cleared first.
  std::atomic<size_t> size;
};

std::array<GuardSlot, BusGuard::kMostAtOnce> guard_slots;
std::atomic<int> active_guards{0};
std::atomic<bool> passed_on{false};
struct sigaction earlier_action;
const auto kPageSize = static_cast<size_t>(sysconf(_SC_PAGESIZE));

bool cover_with_zeros(const void* address) {
  for (GuardSlot& slot : guard_slots) {
    const char* start = slot.start;
    const size_t size = slot.size;
    const size_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start);
    if (start == nullptr || offset >= size || slot.start != start) continue;
    slot.tripped = true;
    const size_t page = offset / kPageSize * kPageSize;
    return mmap(const_cast<char*>(start) + page, size - page, PROT_READ,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
  }
  return false;
}

bool is_raised_here(const siginfo_t& info) {
#ifdef SI_TKILL
  return info.si_code == SI_TKILL && info.si_pid == getpid();
#else
  return info.si_code == SI_USER && info.si_pid == getpid();
#endif
}

// When it returns, the instruction that faulted is run again.
void on_bus_error(int number, siginfo_t* info, void* /*context*/) {
  const int saved_errno = errno;
  const bool sent = info->si_code <= 0;
  // A handler installed after this one passes a fault on by raising it, without its address.
  const bool relayed = is_raised_here(*info) && active_guards > 0 && !passed_on;
  if (!relayed && (sent || !cover_with_zeros(info->si_addr))) {
    // Once only, since the earlier handler may pass it back.
    if (passed_on.exchange(true)) {
      static_cast<void>(signal(number, SIG_DFL));
    } else {
      sigaction(number, &earlier_action, nullptr);
    }
    if (sent) static_cast<void>(raise(number));
  }
  errno = saved_errno;
}

struct Installing {
  std::mutex mutex;
};

}  // namespace

BusGuard::BusGuard(std::string_view memory) {
  while (active() && (guard_slots[slot_].taken || guard_slots[slot_].taken.exchange(true))) ++slot_;
  if (!active()) return;
  GuardSlot& slot = guard_slots[slot_];
  slot.tripped = false;
  slot.size = memory.size();
  slot.start = memory.data();
  ++active_guards;
  renew();
}

BusGuard::~BusGuard() {
  if (!active()) return;
  --active_guards;
  guard_slots[slot_].start = nullptr;
  guard_slots[slot_].taken = false;
}

bool BusGuard::tripped() const { return guard_slots[slot_].tripped; }

void BusGuard::renew() {
  if (active_guards == 0) return;
  struct sigaction found {};
  if (sigaction(SIGBUS, nullptr, &found) != 0 || found.sa_sigaction == on_bus_error) return;
  struct sigaction ours {};
  ours.sa_sigaction = on_bus_error;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
  // Of several threads here at once, only the first finds another handler.
  const std::lock_guard lock(per_process<Installing>().mutex);
  if (sigaction(SIGBUS, &ours, &found) == 0 && found.sa_sigaction != on_bus_error) {
    earlier_action = found;
    passed_on = false;
  }
}

}  // namespace feedline
