// State that must not cross a fork: in the child, its locks may be held and its threads are gone.
#pragma once

#include <pthread.h>

#include <atomic>
#include <memory>

namespace feedline {

// The process's one T, made on first use and made anew in a forked child. It is never destroyed,
// because pool threads may still run while the process exits.
template <typename T>
T& per_process() {
  static std::atomic<T*> instance{nullptr};
  T* current = instance.load(std::memory_order_acquire);
  if (current != nullptr) return *current;
  auto fresh = std::make_unique<T>();
  if (!instance.compare_exchange_strong(current, fresh.get())) return *current;
  pthread_atfork(nullptr, nullptr, [] { instance.store(nullptr); });
  return *fresh.release();
}

// Remembers the process it was made in, without a system call for each check.
class ProcessMark {
 public:
  bool inherited() const { return mark_ != &per_process<Token>(); }

 private:
  struct Token {};
  const Token* mark_ = &per_process<Token>();
};

}  // namespace feedline
