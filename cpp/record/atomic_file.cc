#include "record/atomic_file.h"

#include <cstdio>
#include <filesystem>
#include <random>

#include "record/descriptor.h"

namespace feedline {

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  // The limit ends a circle of links.
  for (int links = 0; links < 40 && fs::is_symlink(path_, ignored); ++links) {
    path_ = fs::path(path_).parent_path() / fs::read_symlink(path_, ignored);
  }
  // Readers leave out the names that start like this (see `_storage/drafts.py`).
  draft_ = fs::path(path_).replace_filename(
      join_text(".feedline-", getpid(), "-", std::random_device()(), ".part"));
  try {
    const Descriptor file(draft_, O_WRONLY | O_CREAT | O_EXCL);
    copy_permissions(S_IRUSR | S_IWUSR);
  } catch (Error& error) {
    error.place.path = path_;
    throw;
  }
}

// Some file systems have no permissions, so a failure is no error.
void AtomicFile::copy_permissions(int added) const {
  struct stat old {};
  if (stat(path_.c_str(), &old) == 0) chmod(draft_.c_str(), (old.st_mode & ACCESSPERMS) | added);
}

void AtomicFile::write(std::string_view bytes) const {
  Descriptor file(draft_, O_WRONLY);
  file.write_all(bytes, path_);
  if (!file.close()) fail_with_errno("write the file", path_);
}

void AtomicFile::commit(bool sync) const {
  const Descriptor file(draft_, O_RDONLY);
  copy_permissions(0);
  if ((sync && fsync(file.number()) != 0) || std::rename(draft_.c_str(), path_.c_str()) != 0) {
    fail_with_errno("write the file", path_);
  }
}

void AtomicFile::discard() const {
  if (!process_.inherited()) unlink(draft_.c_str());
}

}  // namespace feedline
