// Operations that read and write whole files.
#include <sys/stat.h>

#include <algorithm>

#include "ops/strings/items.h"
#include "record/descriptor.h"
#include "record/piece_reader.h"

namespace feedline {
namespace {

std::string local_path(const Column& names, int64_t row) {
  constexpr std::string_view kLocal = "file://";
  const std::string_view name = scalar_string(names, row, "filename");
  if (name.starts_with(kLocal)) return std::string(name.substr(kLocal.size()));
  if (const size_t colon = name.find("://"); colon != name.npos && colon < name.find('/')) {
    fail(Code::kUnimplemented, "feedline has no file system for the URL ", quote(name),
         ". Copy the files to a local folder, or mount the store.");
  }
  return std::string(name);
}

Columns read_file(const Call& call) {
  Column contents = Column::allocate(DType::kString, call.rows, {});
  Arena arena;
  for (int64_t row = 0; row < call.rows; ++row) {
    // A copy, since a mapping would change when the file is written again.
    const auto source = open_file(local_path(call[0], row));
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
  const auto reader = line_reader(local_path(call[0], 0), Compression::kNone);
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

Columns write_file(const Call& call) {
  for (int64_t row = 0; row < call.rows; ++row) {
    const std::string path = local_path(call[0], row);
    std::string_view rest = scalar_string(call[1], row, "contents");
    make_parent_folders(path);
    Descriptor file(path, O_WRONLY | O_CREAT | O_TRUNC);
    while (!rest.empty()) {
      const ssize_t count =
          write(file.number(), rest.data(), std::min<size_t>(rest.size(), 1 << 30));
      if (count < 0 && errno != EINTR) fail_with_errno("write the file", path);
      rest.remove_prefix(std::max<ssize_t>(count, 0));
    }
    if (!file.close()) fail_with_errno("write the file", path);
  }
  return {};
}

// Keyed, so that even a constant name is read when each element is made.
const Registration kReadFile({.name = "read_file",
                              .make = stateless(read_file),
                              .inputs = {Layout::kAny},
                              .traits = {.keyed = true, .heavy = true}});
const Registration kReadLines({.name = "read_lines", .make = stateless(read_lines)});
const Registration kWriteFile({.name = "write_file",
                               .make = stateless(write_file),
                               .inputs = {Layout::kAny},
                               .traits = {.impure = true}});

}  // namespace
}  // namespace feedline
