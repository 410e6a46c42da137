// Operations that read and write whole files.
#include <algorithm>
#include <filesystem>

#include "ops/strings/items.h"
#include "record/atomic_file.h"
#include "record/descriptor.h"
#include "record/file_host.h"
#include "record/piece_reader.h"

namespace feedline {
namespace {

std::string path_at(const Column& names, int64_t row) {
  return plain_name(scalar_string(names, row, "filename"));
}

// The attribute "access" is for the host (see file_host.h).
std::string access_of(const Attr& attrs) {
  return attrs["access"].is_none() ? "" : attrs["access"].text();
}

Columns read_file(const Call& call, const Attr& attrs) {
  Column contents = Column::allocate(DType::kString, call.rows, {});
  Arena arena;
  for (int64_t row = 0; row < call.rows; ++row) {
    // A copy, since a mapping would change when the file is written again.
    const auto source = open_file(path_at(call[0], row), 0, access_of(attrs));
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

void write_local_file(const std::string& path, std::string_view contents) {
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  std::error_code failure;
  if (!folder.empty()) std::filesystem::create_directories(folder, failure);
  if (errno = failure.value(); failure) fail_with_errno("make the folder", folder);
  Descriptor file(path, O_WRONLY | O_CREAT);
  // Only a file with content has something to lose. A pipe must stay one.
  if (const struct stat old = file.status(path); S_ISREG(old.st_mode) && old.st_size > 0) {
    const AtomicFile replacement(path);
    replacement.write(contents);
    replacement.commit(true);
    return;
  }
  file.write_all(contents, path);
  if (!file.close()) fail_with_errno("write the file", path);
}

Columns write_file(const Call& call, const Attr& attrs) {
  for (int64_t row = 0; row < call.rows; ++row) {
    const std::string path = path_at(call[0], row);
    const std::string_view contents = scalar_string(call[1], row, "contents");
    if (is_hosted(path)) {
      file_host().write(path, access_of(attrs), contents);
    } else {
      write_local_file(path, contents);
    }
  }
  return {};
}

// Keyed, so that even a constant name is read when each element is made.
const Registration kReadFile("read_file", with_attrs(read_file), {Layout::kAny},
                             {.keyed = true, .heavy = true});
const Registration kReadLines("read_lines", stateless(read_lines));
const Registration kWriteFile("write_file", with_attrs(write_file), {Layout::kAny},
                              {.impure = true});

}  // namespace
}  // namespace feedline
