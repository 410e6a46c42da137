// Touching a mapped page that its file no longer has, or that the disk cannot give, raises SIGBUS.
// For guarded memory, a handler puts zeros in the place of such pages and notes that it did.
// Every other SIGBUS goes to the handler that was there before. Any thread may use all of this.
#pragma once

#include <cstddef>
#include <string_view>

#include "base/not_copyable.h"

namespace feedline {

class BusGuard : NotCopyable {
 public:
  // It also bounds the number of mappings: Linux allows a process 65,530 of all kinds.
  static constexpr size_t kMostAtOnce = 8192;

  // `memory` is a whole mapping, which must outlive the guard.
  explicit BusGuard(std::string_view memory);
  ~BusGuard();

  // False if there were too many guards already: the memory must then not be touched.
  bool active() const { return slot_ < kMostAtOnce; }
  bool tripped() const;

  // Installs the handler again if another has taken its place, as those of `faulthandler` and of a
  // DataLoader's workers do. It costs a system call, so call it once for each piece of work.
  static void renew();

 private:
  size_t slot_ = 0;
};

}  // namespace feedline
