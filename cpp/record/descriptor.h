// An open file that closes itself.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <utility>

#include "base/error.h"

namespace feedline {

class Descriptor {
 public:
  Descriptor(const std::string& path, int flags) {
    if (path.find('\0') != std::string::npos) invalid("A file name holds a NUL: ", quote(path));
    do {
      number_ = open(path.c_str(), flags | O_CLOEXEC, 0666);
    } while (number_ < 0 && errno == EINTR);
    if (number_ < 0) fail_with_errno("open the file", path);
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() { close(); }

  int number() const { return number_; }
  // False, with errno set, if the system reports a failure.
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

}  // namespace feedline
