#include "pipeline/stage.h"

#include <algorithm>
#include <iterator>

#include "base/cancel.h"

namespace feedline {

int64_t Stage::pull(Run& out, int64_t want) {
  if (postponed_) std::rethrow_exception(std::exchange(postponed_, nullptr));
  if (ended_) return 0;
  check_cancelled();
  const size_t before = out.size();
  try {
    fill(out, want);
  } catch (...) {
    if (out.size() == before) throw;
    postponed_ = std::current_exception();
  }
  ended_ = out.size() == before;
  return static_cast<int64_t>(out.size() - before);
}

int64_t Stage::skip(int64_t count) {
  Run passed;
  const int64_t skipped = pull(passed, std::min(count, kLongestRun));
  Ref::release_all(passed);
  return skipped;
}

void RunQueue::give(Run& out, int64_t want) {
  const size_t count = std::min<size_t>(want, run_.size() - next_);
  if (count == run_.size() && out.empty()) {
    out.swap(run_);
    return;
  }
  for (const size_t end = next_ + count; next_ < end; ++next_)
    out.push_back(std::move(run_[next_]));
}

}  // namespace feedline
