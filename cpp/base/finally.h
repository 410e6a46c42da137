#pragma once

#include <utility>

#include "base/not_copyable.h"

namespace feedline {

// Runs an action at the end of its scope, also after a throw.
template <typename Action>
class Finally : NotCopyable {
 public:
  explicit Finally(Action action) : action_(std::move(action)) {}
  ~Finally() { action_(); }

 private:
  Action action_;
};

}  // namespace feedline
