#include "record/page_fetcher.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "base/fork.h"
#include "base/pool.h"

namespace feedline {
namespace {

// Open files share these, so that a wide interleave does not flood the page cache, but each gets
// one. It is also the most that are under way, each on a thread.
constexpr size_t kSpansAhead = 8;

// It rises while the process reads from a disk. mincore would be exact, but tells nothing about
// another user's files.
int64_t count_disk_reads() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_inblock + usage.ru_majflt;
}

// Only advice, so a failure is left for the reader to meet.
void fetch_span(const Mapping& mapping, size_t start) {
  const std::string_view span = mapping.bytes().substr(start, kSpan);
#ifdef __linux__
  // MADV_POPULATE_READ, which older headers lack. MADV_WILLNEED would read into small pages.
  constexpr int kAdvice = 22;
#else
  constexpr int kAdvice = MADV_WILLNEED;
#endif
  const pool::Waiting waiting;
  madvise(const_cast<char*>(span.data()), span.size(), kAdvice);
}

}  // namespace

PageFetcher::PageFetcher(const std::shared_ptr<const Mapping>& mapping)
    : counts_(per_process<Counts>()),
      mapping_(mapping),
      size_(mapping->bytes().size()),
      disk_reads_(size_ > kSpan ? count_disk_reads() : 0) {
  ++counts_.files;
}

PageFetcher::~PageFetcher() { --counts_.files; }

void PageFetcher::fetch_after(size_t span_start) {
  const size_t spans = std::max<size_t>(kSpansAhead / counts_.files, 1);
  const size_t wanted = std::min(span_start + (1 + spans) * kSpan, size_);
  asked_ = std::max(asked_, span_start + kSpan);
  if (asked_ >= wanted) return;
  const int64_t reads = count_disk_reads();
  if (std::exchange(disk_reads_, reads) == reads) return;
  for (; asked_ < wanted && counts_.under_way < kSpansAhead; asked_ += kSpan) {
    ++counts_.under_way;
    pool::submit([counts = &counts_, weak = mapping_, start = asked_] {
      if (const auto mapping = weak.lock()) fetch_span(*mapping, start);
      --counts->under_way;
    });
  }
}

}  // namespace feedline
