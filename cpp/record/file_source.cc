// Local files as byte sources.
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#ifdef __linux__
#include <sys/vfs.h>
#else
#include <sys/mount.h>
#endif

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/cancel.h"
#include "base/pool.h"
#include "record/byte_source.h"
#include "record/descriptor.h"

namespace feedline {
namespace {

constexpr size_t kSmallestMapped = size_t{128} << 10;
constexpr size_t kReadSize = size_t{1} << 20;
// Pages are released in spans of this size. It is a multiple of every page size, huge ones too.
constexpr size_t kSpan = size_t{4} << 20;

struct Mapping {
  Mapping(void* start, size_t length) : data(static_cast<char*>(start)), size(length) {}
  ~Mapping() { munmap(data, size); }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  char* data;
  size_t size;
};

class MappedSource final : public ByteSource {
 public:
  explicit MappedSource(std::shared_ptr<const Mapping> mapping) : mapping_(std::move(mapping)) {
    madvise(mapping_->data, mapping_->size, MADV_SEQUENTIAL);
  }

  const Chunk& peek(size_t need) override {
    const size_t left = mapping_->size - position_;
    need = std::min(need, left);
    if (chunk_.bytes.size() >= need) return chunk_;
    const size_t end = std::min((position_ + need + kSpan - 1) / kSpan * kSpan, mapping_->size);
    // When its last record is dropped, a span leaves the resident set. It stays readable.
    const size_t first = position_ / kSpan * kSpan;
    const auto release = [mapping = mapping_, first, end](const void*) {
      if (mapping.use_count() > 1) madvise(mapping->data + first, end - first, MADV_DONTNEED);
    };
    chunk_ = {{mapping_->data + position_, end - position_}, Owner(mapping_->data, release), true};
    return chunk_;
  }

  void consume(size_t count) override {
    position_ += count;
    chunk_.bytes.remove_prefix(count);
  }

 private:
  std::shared_ptr<const Mapping> mapping_;
  Chunk chunk_;
  size_t position_ = 0;
};

class ReadSource final : public BufferedSource {
 public:
  ReadSource(Descriptor file, std::string path, bool seekable, size_t chunk_size)
      : BufferedSource(chunk_size),
        file_(std::move(file)),
        path_(std::move(path)),
        seekable_(seekable) {}

 private:
  size_t read(char* to, size_t room) override {
    room = std::min<size_t>(room, INT32_MAX);
    while (true) {
      if (!seekable_) wait_for_bytes();
      const ssize_t count =
          seekable_ ? pread(file_.number(), to, room, position_) : ::read(file_.number(), to, room);
      if (count >= 0) {
        position_ += count;
        return count;
      }
      if (errno != EINTR && errno != EAGAIN) fail_with_errno("read the file", path_);
    }
  }

  void wait_for_bytes() const {
    const pool::Waiting waiting;
    pollfd request{file_.number(), POLLIN, 0};
    while (poll(&request, 1, 50) <= 0) check_cancelled();
  }

  Descriptor file_;
  std::string path_;
  bool seekable_;
  off_t position_ = 0;
};

// Over a network each page fault is a round trip, and a lost connection is a signal.
bool is_remote(const Descriptor& file) {
  struct statfs system {};
  if (fstatfs(file.number(), &system) != 0) return true;
#ifdef __linux__
  // NFS, SMB, CIFS, SMB2, FUSE, Ceph, Lustre, 9P, GPFS, BeeGFS, AFS.
  constexpr std::array<uint32_t, 11> kRemote = {0x6969,     0x517B,     0xFF534D42, 0xFE534D42,
                                                0x65735546, 0x00C36400, 0x0BD00BD0, 0x01021997,
                                                0x47504653, 0x19830326, 0x5346414F};
  return std::count(kRemote.begin(), kRemote.end(), static_cast<uint32_t>(system.f_type)) > 0;
#else
  return (system.f_flags & MNT_LOCAL) == 0;
#endif
}

}  // namespace

std::unique_ptr<ByteSource> open_file(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe that has no writer yet could not be cancelled.
  Descriptor file(path, O_RDONLY | O_NONBLOCK);
  struct stat status {};
  if (fstat(file.number(), &status) != 0) fail_with_errno("examine the file", path);
  const bool regular = S_ISREG(status.st_mode);
  const auto size = static_cast<size_t>(status.st_size);
  if (regular && size >= kSmallestMapped && !is_remote(file)) {
    void* data = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.number(), 0);
    if (data != MAP_FAILED) {
      return std::make_unique<MappedSource>(std::make_shared<const Mapping>(data, size));
    }
  }
  const size_t chunk_size = regular && size > 0 ? std::min(size + 1, kReadSize) : kReadSize / 8;
  return std::make_unique<ReadSource>(std::move(file), path, regular, chunk_size);
}

}  // namespace feedline
