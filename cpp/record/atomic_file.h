// Replaces a file in one step, so that readers see the old content or the new, and never a part.
#pragma once

#include <string>
#include <string_view>

#include "base/fork.h"
#include "base/not_copyable.h"

namespace feedline {

// Write the content to `draft()`, a hidden file in the same folder, and then commit. A file that is
// replaced keeps its permissions, and a link to it stays a link. For one thread.
class AtomicFile : NotCopyable {
 public:
  explicit AtomicFile(std::string path);
  ~AtomicFile() { discard(); }

  const std::string& draft() const { return draft_; }
  // Puts `bytes` into the draft, for a caller that has them all at once.
  void write(std::string_view bytes) const;
  // With `sync`, the content reaches the disk before it gets its name.
  void commit(bool sync) const;
  // Removes the draft, if it is still there. In a forked child it does nothing.
  void discard() const;

 private:
  void copy_permissions(int added) const;

  std::string path_;
  std::string draft_;
  ProcessMark process_;
};

}  // namespace feedline
