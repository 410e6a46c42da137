// While Python exits, it ends any other thread that asks for the GIL by unwinding its stack, which
// would abort the process in C++ code. Such a thread is put to sleep for good instead.
#pragma once

#include <Python.h>
#include <unistd.h>

#include <exception>

#include "base/not_copyable.h"

namespace feedline::bindings {

// `action` may wait for the GIL, and must hold no Python object that would be released on the way.
template <typename Action>
void outlasting_exit(const Action& action) {
  struct Guard {
    ~Guard() {
      while (!returned && std::uncaught_exceptions() == exceptions) pause();
    }
    bool returned = false;
    int exceptions = std::uncaught_exceptions();
  } guard;
  action();
  guard.returned = true;
}

// Releases the GIL for as long as it lives.
class WithoutGil : NotCopyable {
 public:
  WithoutGil() = default;
  ~WithoutGil() { take_back(state_); }

 private:
  // Apart from the destructor, whose frame may not be unwound at all.
  [[gnu::noinline]] static void take_back(PyThreadState* state) {
    outlasting_exit([state] { PyEval_RestoreThread(state); });
  }

  PyThreadState* state_ = PyEval_SaveThread();
};

}  // namespace feedline::bindings
