// An open file that closes itself.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <string>
#include <thread>
#include <utility>

#include "base/cancel.h"
#include "base/error.h"
#include "base/pool.h"

namespace feedline {

// In nanoseconds.
inline int64_t modified_at(const struct stat& status) {
#ifdef __APPLE__
  const timespec time = status.st_mtimespec;
#else
  const timespec time = status.st_mtim;
#endif
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
}

class Descriptor {
 public:
  Descriptor(const std::string& path, int flags) {
    if (path.find('\0') != std::string::npos) invalid("A file name holds a NUL: ", quote(path));
    // A pipe is waited for here and not in the system, where nothing could end the wait.
    while ((number_ = open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666)) < 0) {
      if (!may_open_later(path)) fail_with_errno("open the file", path);
      const pool::Waiting waiting;
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      check_interrupted();
    }
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() { close(); }

  int number() const { return number_; }

  // These three throw, naming `path`.
  struct stat status(const std::string& path) const {
    struct stat found {};
    if (fstat(number_, &found) != 0) fail_with_errno("examine the file", path);
    return found;
  }
  // Reads up to `room` bytes, and none only at the end of the file.
  size_t read_at(uint64_t offset, char* to, size_t room, const std::string& path) const {
    while (true) {
      const ssize_t count =
          pread(number_, to, std::min<size_t>(room, INT32_MAX), static_cast<off_t>(offset));
      if (count >= 0) return count;
      if (errno != EINTR && errno != EAGAIN) fail_with_errno("read the file", path);
    }
  }
  void write_all(std::string_view bytes, const std::string& path) const {
    while (!bytes.empty()) {
      const ssize_t count = write(number_, bytes.data(), std::min<size_t>(bytes.size(), INT32_MAX));
      if (count < 0 && errno != EINTR && errno != EAGAIN) fail_with_errno("write the file", path);
      if (count < 0) wait_for(POLLOUT);
      bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
  }

  // Waits until a pipe or the like is ready for POLLIN or POLLOUT. Throws if interrupted.
  void wait_for(int16_t event) const {
    const pool::Waiting waiting;
    pollfd request{number_, event, 0};
    do {
      check_interrupted();
    } while (poll(&request, 1, static_cast<int>(kBetweenInterruptChecks.count())) <= 0);
  }

  // False, with errno set, if the system reports a failure.
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

 private:
  // Whether `errno`, which it keeps, says that a pipe has no reader yet, or that a file is leased.
  static bool may_open_later(const std::string& path) {
    if (errno != ENXIO) return errno == EINTR || errno == EAGAIN;
    struct stat found {};
    return stat(path.c_str(), &found) == 0 && S_ISFIFO(found.st_mode);
  }

  int number_;
};

}  // namespace feedline
