// What a thread is spending its time on.
//
// When it turns to something else, it reads the kernel's coarse clock, which costs a few
// nanoseconds and ticks every few milliseconds. So times are sampled, as a profiler's are, and
// threads touch shared memory only once for each tick.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <vector>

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

  void turn_to(Site site) {
    if (outer_.account == nullptr || site == site_) return;
    site_ = site;
    begin_activity({outer_.account, site == kNoSite ? outer_.site : site});
  }

 private:
  Activity outer_ = current_activity();
  Site site_ = kNoSite;
};

// Divides this thread's time among steps that take turns too quickly to read the clock at each.
// Whenever the clock has ticked, it times one round precisely, and shares that tick out likewise.
class TimedRounds {
 public:
  explicit TimedRounds(std::span<const Site> sites) : sites_(sites) {}

  // Calls `step` with the number of each site.
  template <typename Step>
  void run(const Step& step) {
    const bool looks = ++rounds_ <= kRoundsPerLook || rounds_ % kRoundsPerLook == 0;
    const int64_t due = looks ? take_ticks() : 0;
    std::vector<Clock::time_point> marks;
    for (size_t at = 0; at < sites_.size(); ++at) {
      if (due > 0) mark(marks);
      step(at);
    }
    if (due > 0) share_out(due, marks);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int64_t kRoundsPerLook = 8;

  // The nanoseconds that have passed, which the present activity then does not get.
  static int64_t take_ticks();
  void mark(std::vector<Clock::time_point>& marks) const;
  void share_out(int64_t due, std::vector<Clock::time_point>& marks) const;

  std::span<const Site> sites_;
  int64_t rounds_ = 0;
};

}  // namespace feedline
