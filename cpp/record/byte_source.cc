#include "record/byte_source.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "base/bytes.h"
#include "base/cancel.h"
#include "base/fork.h"
#include "base/pool.h"
#include "record/compression.h"
#include "record/descriptor.h"
#include "record/download.h"
#include "record/mapping.h"

namespace feedline {
namespace {

constexpr size_t kSmallestChunk = size_t{16} << 10;

constexpr size_t kSmallestMapped = size_t{128} << 10;
constexpr size_t kReadSize = size_t{1} << 20;
// Beyond this many, files are opened anew for each read.
constexpr int kMostKeptOpen = 128;
std::atomic<int> files_kept_open{0};

// Pages are fetched and released in spans of this size, a multiple of every page size.
constexpr size_t kSpan = size_t{4} << 20;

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

// Brings a mapped file's pages from the disk ahead of its one reader, on the pool.
//
// The system reads ahead too, but so little that a reader about as fast as the disk keeps stalling,
// and its core with it.
class PageFetcher : NotCopyable {
 public:
  explicit PageFetcher(const std::shared_ptr<const Mapping>& mapping)
      : counts_(per_process<Counts>()),
        mapping_(mapping),
        size_(mapping->bytes().size()),
        disk_reads_(size_ > kSpan ? count_disk_reads() : 0) {
    ++counts_.files;
  }

  ~PageFetcher() { --counts_.files; }

  // The reader has reached the span that starts there. Never waits.
  void fetch_after(size_t span_start) {
    const size_t spans = std::max<size_t>(kSpansAhead / counts_.files, 1);
    const size_t wanted = std::min(span_start + (1 + spans) * kSpan, size_);
    asked_ = std::max(asked_, span_start + kSpan);
    if (asked_ >= wanted) return;
    const int64_t reads = count_disk_reads();
    if (std::exchange(disk_reads_, reads) == reads) return;
    for (; asked_ < wanted && counts_.under_way < kSpansAhead; asked_ += kSpan) {
      ++counts_.under_way;
      pool::submit([counts = &counts_, weak = mapping_, start = asked_] {
        if (const auto mapping = weak.lock()) populate_pages(mapping->bytes().substr(start, kSpan));
        --counts->under_way;
      });
    }
  }

 private:
  struct Counts {
    std::atomic<size_t> files{0};
    std::atomic<size_t> under_way{0};
  };

  Counts& counts_;  // Of the process that opened the file.
  std::weak_ptr<const Mapping> mapping_;
  size_t size_;
  size_t asked_ = 0;
  int64_t disk_reads_;
};

class MappedSource final : public ByteSource {
 public:
  MappedSource(std::shared_ptr<const Mapping> mapping, uint64_t start)
      : mapping_(std::move(mapping)),
        fetcher_(mapping_),
        data_(const_cast<char*>(mapping_->bytes().data())),
        size_(mapping_->bytes().size()),
        position_(std::min<uint64_t>(start, size_)) {
    mapping_->expect_long_reads();
  }

  const Chunk& peek(size_t need) override {
    need = std::min(need, size_ - position_);
    // After one long look ahead, the pages behind the reader must still be released.
    if (chunk_.bytes.size() >= need && position_ < chunk_start_ + 2 * kSpan) return chunk_;
    const size_t end = std::min((position_ + need + kSpan - 1) / kSpan * kSpan, size_);
    // When its last record is dropped, a span leaves the resident set. It stays readable.
    chunk_start_ = position_ / kSpan * kSpan;
    fetcher_.fetch_after(chunk_start_);
    const size_t size = end - chunk_start_;
    const auto release = [mapping = mapping_, size](char* first) {
      if (mapping.use_count() > 1) madvise(first, size, MADV_DONTNEED);
    };
    Owner span = own_mapped(std::shared_ptr<char>(data_ + chunk_start_, release), size);
    chunk_ = {{data_ + position_, end - position_}, std::move(span), true};
    return chunk_;
  }

  void consume(size_t count) override {
    mapping_->check();
    position_ += count;
    chunk_.bytes.remove_prefix(count);
  }

 private:
  std::shared_ptr<const Mapping> mapping_;
  PageFetcher fetcher_;
  char* data_;
  size_t size_;
  Chunk chunk_;
  size_t chunk_start_ = 0;
  size_t position_;
};

class RegularSource final : public BufferedSource {
 public:
  RegularSource(Descriptor file, std::string path, const struct stat& status, uint64_t start)
      : BufferedSource(status.st_size > 0 ? std::min<size_t>(status.st_size + 1, kReadSize)
                                          : kReadSize / 8),
        path_(std::move(path)),
        status_(status),
        file_(std::move(file)),
        keeps_open_(++files_kept_open <= kMostKeptOpen),
        position_(static_cast<off_t>(start)) {
    if (!keeps_open_) --files_kept_open;
  }
  ~RegularSource() override { files_kept_open -= keeps_open_ ? 1 : 0; }

 private:
  size_t read(char* to, size_t room) override {
    if (!file_ && position_ >= status_.st_size) return 0;
    if (!file_) reopen();
    const size_t count = file_->read_at(position_, to, room, path_);
    position_ += static_cast<off_t>(count);
    // The size is asked for again because the files of /sys claim more than they have.
    if (count == 0 && position_ < status_.st_size && was_written(file_->status(path_))) {
      throw changed_file_error(path_);
    }
    if (!keeps_open_ && status_.st_size > 0) file_.reset();
    return count;
  }

  bool was_written(const struct stat& now) const {
    return now.st_size != status_.st_size || now.st_mtime != status_.st_mtime;
  }

  void reopen() {
    Descriptor file(path_, O_RDONLY);
    const struct stat now = file.status(path_);
    if (now.st_ino != status_.st_ino || was_written(now)) throw changed_file_error(path_);
    file_.emplace(std::move(file));
  }

  std::string path_;
  struct stat status_;
  std::optional<Descriptor> file_;
  bool keeps_open_;
  off_t position_;
};

class PipeSource final : public BufferedSource {
 public:
  PipeSource(Descriptor file, std::string path)
      : BufferedSource(kReadSize / 8), file_(std::move(file)), path_(std::move(path)) {}

 private:
  size_t read(char* to, size_t room) override {
    while (true) {
      file_.wait_for(POLLIN);
      const ssize_t count = ::read(file_.number(), to, std::min<size_t>(room, INT32_MAX));
      if (count >= 0) return count;
      if (errno != EINTR && errno != EAGAIN) fail_with_errno("read the file", path_);
    }
  }

  Descriptor file_;
  std::string path_;
};

}  // namespace

const Chunk& BufferedSource::peek(size_t need) {
  while (chunk_.bytes.size() < need && !ended_) {
    check_cancelled();
    const size_t held = chunk_.bytes.size();
    if (room_ == 0) {
      const size_t step = std::min(chunk_size_, std::max(ReaderShare::bytes(), kSmallestChunk));
      const size_t size = std::max(held + step, std::min(need, held * 4));
      Buffer buffer = allocate_buffer(size);
      copy_bytes(buffer.data, chunk_.bytes.data(), held);
      chunk_ = {{buffer.data, held}, std::move(buffer.owner)};
      free_ = buffer.data + held;
      room_ = size - held;
    }
    const size_t count = read(free_, room_);
    ended_ = count == 0;
    free_ += count;
    room_ -= count;
    chunk_.bytes = {chunk_.bytes.data(), held + count};
  }
  return chunk_;
}

std::unique_ptr<ByteSource> open_file(const std::string& path, uint64_t start,
                                      const std::string& access) {
  if (const auto download = Download::of(path, access)) {
    auto stored = download->stream(start);
    const bool is_encoded = start == 0 && !stored->peek(1).bytes.empty() && download->is_encoded();
    return inflated(std::move(stored), is_encoded ? Compression::kGzip : Compression::kNone);
  }
  Descriptor file(path, O_RDONLY);
  const struct stat status = file.status(path);
  if (!S_ISREG(status.st_mode)) {
    if (start > 0) invalid(path, " is not a regular file, so it can only be read from its start.");
    return std::make_unique<PipeSource>(std::move(file), path);
  }
  if (const auto size = static_cast<size_t>(status.st_size); size >= kSmallestMapped) {
    if (auto mapping = Mapping::of(file, size, path)) {
      return std::make_unique<MappedSource>(std::move(mapping), start);
    }
  }
  return std::make_unique<RegularSource>(std::move(file), path, status, start);
}

}  // namespace feedline
