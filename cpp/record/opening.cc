#include "record/opening.h"

#include <algorithm>
#include <filesystem>

#include "base/cancel.h"
#include "record/download.h"

namespace feedline {

std::unique_ptr<ByteSource> open_at(const std::string& path, Download* download,
                                    Compression compression, uint64_t offset) {
  std::error_code unknown;
  const bool can_seek = compression == Compression::kNone &&
                        (download != nullptr || std::filesystem::is_regular_file(path, unknown));
  const uint64_t start = can_seek ? offset : 0;
  auto source = inflated(download ? download->stream(start) : open_file(path, start), compression);
  pass_bytes(*source, offset - start);
  return source;
}

void pass_bytes(ByteSource& source, uint64_t count) {
  while (count > 0) {
    check_cancelled();
    const size_t shown = std::min<uint64_t>(count, source.peek(1).bytes.size());
    if (shown == 0) fail_damaged("The stream ends sooner than it did before.");
    source.consume(shown);
    count -= shown;
  }
}

}  // namespace feedline
