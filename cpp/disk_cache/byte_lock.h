// Locks on ranges of a file, between processes and between threads. They end with a killed process.
#pragma once

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/cancel.h"
#include "base/not_copyable.h"
#include "base/pool.h"
#include "record/descriptor.h"
#include "record/range_source.h"

namespace feedline {

// All that one descriptor has locked. Each thread needs a descriptor of its own.
class ByteLocks : NotCopyable {
 public:
  explicit ByteLocks(const Descriptor& file) : file_(file) {}
  // Closing would not be enough, since a forked child may have the descriptor too.
  ~ByteLocks() { apply(F_OFD_SETLK, F_UNLCK, {0, 0}); }

  // On a file system without locks it succeeds, and work may be done twice.
  bool try_lock(ByteRange range) const {
    return apply(F_OFD_SETLK, F_WRLCK, range) >= 0 || (errno != EAGAIN && errno != EACCES);
  }

  // False if the holder seems to have been stopped, as by Ctrl-Z or a debugger.
  bool wait_until_free(ByteRange range, std::chrono::seconds patience) const {
    using Clock = std::chrono::steady_clock;
    const pool::Waiting waiting;
    const Clock::time_point start = Clock::now();
    while (apply(F_OFD_GETLK, F_WRLCK, range) == F_WRLCK) {
      const Clock::duration waited = Clock::now() - start;
      if (waited > patience) return false;
      std::this_thread::sleep_for(std::clamp<Clock::duration>(
          waited / 8, std::chrono::microseconds(500), kBetweenInterruptChecks));
      check_cancelled();
    }
    return true;
  }

 private:
  // The type of lock that the system reports, or -1.
  int apply(int command, int16_t type, ByteRange range) const {
    struct flock lock {};
    lock.l_type = type;
    lock.l_whence = SEEK_SET;
    lock.l_start = static_cast<off_t>(range.offset);
    lock.l_len = static_cast<off_t>(range.size);
    return fcntl(file_.number(), command, &lock) == 0 ? lock.l_type : -1;
  }

  const Descriptor& file_;
};

}  // namespace feedline
