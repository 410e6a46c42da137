// Files mapped into memory, which other processes may shorten or overwrite at any time.
//
// Reading a mapping never kills the process, but may give wrong bytes. So read first, and then ask
// whether the file changed. An element with an Origin is asked about when it is delivered.
// Any thread may use all of this, and a forked child may use its parent's mappings.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/not_copyable.h"
#include "record/bus_guard.h"
#include "record/descriptor.h"

namespace feedline {

struct FileVersion;

class Mapping : NotCopyable {
 public:
  // The first `size` bytes of `file`, which may then be closed. Null if it has to be read instead:
  // it is empty or on a network mount, or too many files are mapped.
  static std::shared_ptr<const Mapping> of(const Descriptor& file, size_t size,
                                           const std::string& path);

  std::string_view bytes() const { return pages_.bytes; }

  // Tells the system to read ahead, in large pages.
  void expect_long_reads() const;

  // Whether all that was read so far is what the file held when it was mapped. A few loads.
  bool intact() const;
  // Throws unless it is intact.
  void check() const;
  // Asks the system whether the file was written in place, which no load would show. If so, it is
  // no longer intact. A file that only grows, or that is replaced by a rename, stays intact.
  void look_for_edit() const;

  ~Mapping();

 private:
  struct Pages {
    ~Pages();
    std::string_view bytes;
  };

  Mapping(std::string_view bytes, const std::string& path, const struct stat& status);

  Pages pages_;
  BusGuard guard_;
  // A cut within a page zeros its rest without a signal, and so may a file be written anew.
  // Both change the last bytes that are not zero.
  std::string_view tail_;
  std::array<char, 16> tail_copy_{};
  struct stat status_;
  mutable std::atomic<bool> edited_{false};
  FileVersion* version_ = nullptr;
};

// A copy of `path` that lasts as long as the process, and stands for the file as it is now.
const std::string* name_file_version(const std::string& path);

// Whether a mapping of that version of the file, past or present, is not intact.
bool has_changed(const std::string* version);
// False if no version has changed. It looks at no more than `effort` mappings.
bool any_may_have_changed(size_t effort);

// It is not blamed on the data, since a failing disk looks the same.
Error changed_file_error(const std::string& path);

}  // namespace feedline
