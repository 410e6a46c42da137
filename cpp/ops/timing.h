// What a thread is spending its time on.
//
// When it turns to something else, it reads the kernel's coarse clock, which costs a few
// nanoseconds and ticks every few milliseconds. So times are sampled, as a profiler's are, and
// threads touch shared memory only once for each tick.
#pragma once

#include <cstdint>

#include "base/not_copyable.h"
#include "ops/attr.h"

namespace feedline {

// The number that Python has given to an operation at some lines of the user's code.
using Site = int64_t;
inline constexpr Site kNoSite = 0;

inline Site site_of(const Attr& attrs) {
  return attrs["site"].is_none() ? kNoSite : attrs["site"].integer();
}

// Any thread may add to it.
class TimeAccount {
 public:
  virtual void add_time(Site site, int64_t nanoseconds) = 0;

 protected:
  ~TimeAccount() = default;
};

struct Activity {
  TimeAccount* account = nullptr;  // Without one, the time is not counted.
  Site site = kNoSite;
};

Activity current_activity();
void begin_activity(Activity next);

// Divides this thread's time among operations. When it goes, the one around them takes over again.
class Timed : NotCopyable {
 public:
  Timed() = default;
  explicit Timed(Site site) { turn_to(site); }
  ~Timed() { turn_to(kNoSite); }

  void turn_to(Site site) const {
    if (outer_.account == nullptr) return;
    begin_activity({outer_.account, site == kNoSite ? outer_.site : site});
  }

 private:
  Activity outer_ = current_activity();
};

}  // namespace feedline
