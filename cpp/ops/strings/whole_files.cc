// Operations that read and write whole files.
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "ops/strings/items.h"
#include "record/descriptor.h"
#include "record/object_store.h"
#include "record/piece_reader.h"

namespace feedline {
namespace {

std::string path_at(const Column& names, int64_t row, std::string_view access = {}) {
  constexpr std::string_view kLocal = "file://";
  const std::string_view name = scalar_string(names, row, "filename");
  if (name.starts_with(kLocal)) return std::string(name.substr(kLocal.size()));
  return with_access(name, access);
}

// For a kernel that also takes the attribute "access".
std::function<Kernel(const Attr&)> accessing(Columns (*kernel)(const Call&, std::string_view)) {
  return [kernel](const Attr& attrs) {
    const std::string access = attrs["access"].is_none() ? "" : attrs["access"].text();
    return [kernel, access](const Call& call) { return kernel(call, access); };
  };
}

Columns read_file(const Call& call, std::string_view access) {
  Column contents = Column::allocate(DType::kString, call.rows, {});
  Arena arena;
  for (int64_t row = 0; row < call.rows; ++row) {
    // A copy, since a mapping would change when the file is written again.
    const auto source = open_file(path_at(call[0], row, access));
    const std::string_view copy = arena.copy(source->peek(SIZE_MAX).bytes);
    source->consume(copy.size());  // Throws if it was, meanwhile.
    *contents.mutable_data<std::string_view>(row) = copy;
  }
  contents.set_referents(arena.release());
  return {contents};
}

// Only for eager calls.
Columns read_lines(const Call& call) {
  constexpr size_t kLinesAtOnce = 65536;
  const auto reader = line_reader(path_at(call[0], 0), Compression::kNone);
  Arena arena;
  std::vector<std::string_view> lines;
  for (Pieces found; !(found = reader->read(kLinesAtOnce)).views.empty();) {
    for (const std::string_view line : found.views) lines.push_back(arena.copy(line));
  }
  Column result = Column::allocate(DType::kString, 1, {std::ssize(lines)});
  std::copy(lines.begin(), lines.end(), result.mutable_data<std::string_view>());
  result.set_referents(arena.release());
  return {result};
}

void make_parent_folders(const std::string& path) {
  for (size_t end = path.find('/', 1); end != path.npos; end = path.find('/', end + 1)) {
    const std::string folder = path.substr(0, end);
    if (access(folder.c_str(), F_OK) != 0 && mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) {
      fail_with_errno("make the folder", folder);
    }
  }
}

// Leaves the old content or the new, however it is stopped. A link to the file stays a link.
void replace_file(const std::string& path, std::string_view contents, mode_t permissions) {
  std::array<char, PATH_MAX> resolved;
  if (realpath(path.c_str(), resolved.data()) == nullptr) fail_with_errno("find the file", path);
  const std::string_view target = resolved.data();
  const std::string draft = join_text(target.substr(0, target.rfind('/')), "/.feedline-", getpid(),
                                      "-", std::random_device()(), ".part");
  Descriptor file(draft, O_WRONLY | O_CREAT | O_EXCL);
  try {
    fchmod(file.number(), permissions);  // some file systems have none
    file.write_all(contents, path);
    if (fsync(file.number()) != 0 || !file.close() || rename(draft.c_str(), resolved.data()) != 0) {
      fail_with_errno("write the file", path);
    }
  } catch (const Error&) {
    unlink(draft.c_str());
    throw;
  }
}

Columns write_file(const Call& call, std::string_view access) {
  for (int64_t row = 0; row < call.rows; ++row) {
    const std::string path = path_at(call[0], row, access);
    const std::string_view contents = scalar_string(call[1], row, "contents");
    if (is_url(path)) {
      object_store().write(path, contents);
      continue;
    }
    make_parent_folders(path);
    Descriptor file(path, O_WRONLY | O_CREAT);
    if (const struct stat old = file.status(path); S_ISREG(old.st_mode) && old.st_size > 0) {
      replace_file(path, contents, old.st_mode & ACCESSPERMS);
      continue;
    }
    file.write_all(contents, path);
    if (!file.close()) fail_with_errno("write the file", path);
  }
  return {};
}

// Keyed, so that even a constant name is read when each element is made.
const Registration kReadFile({.name = "read_file",
                              .make = accessing(read_file),
                              .inputs = {Layout::kAny},
                              .traits = {.keyed = true, .heavy = true}});
const Registration kReadLines({.name = "read_lines", .make = stateless(read_lines)});
const Registration kWriteFile({.name = "write_file",
                               .make = accessing(write_file),
                               .inputs = {Layout::kAny},
                               .traits = {.impure = true}});

}  // namespace
}  // namespace feedline
