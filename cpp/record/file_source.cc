// Local files as byte sources.
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>

#include "record/byte_source.h"
#include "record/descriptor.h"
#include "record/download.h"
#include "record/mapping.h"
#include "record/page_fetcher.h"

namespace feedline {
namespace {

constexpr size_t kSmallestMapped = size_t{128} << 10;
constexpr size_t kReadSize = size_t{1} << 20;
// Beyond this many, files are opened anew for each read.
constexpr int kMostKeptOpen = 128;
std::atomic<int> files_kept_open{0};

class MappedSource final : public ByteSource {
 public:
  MappedSource(std::shared_ptr<const Mapping> mapping, uint64_t start)
      : mapping_(std::move(mapping)),
        fetcher_(mapping_),
        data_(const_cast<char*>(mapping_->bytes().data())),
        size_(mapping_->bytes().size()),
        position_(std::min<uint64_t>(start, size_)) {
    madvise(data_, size_, MADV_SEQUENTIAL);
#ifdef MADV_HUGEPAGE
    // The reader touches only headers, and so misses the small pages that would set off read-ahead.
    // Huge ones are also far cheaper to map, in this epoch and the next.
    madvise(data_, size_, MADV_HUGEPAGE);
#endif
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

std::unique_ptr<ByteSource> open_file(const std::string& path, uint64_t start,
                                      const std::string& access) {
  if (const auto download = Download::of(path, access)) return download->stream(start);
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
