// Finds where a file's records go on after a damaged header.
//
// The next valid header will not do: the damaged record may hold a whole TFRecord file, whose
// records must not pass for this file's. So the record's own end is looked for first, by what is
// left of its checksums. Failing that, a run of frames is trusted only if it ends as this file's
// runs do, and not as one does that has the rest of a payload behind it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "record/byte_source.h"

namespace feedline {

// No record is this long, so a header that says so is damaged whatever its checksum.
inline constexpr uint64_t kImpossibleLength = uint64_t{1} << 40;

// Whether `bytes` start with a whole record, of whose header the length or its checksum is intact.
bool has_mendable_header(std::string_view bytes);

// One serves one file, for which it takes linear time and bounded memory.
class FrameFinder {
 public:
  // `source` is at a damaged header, `offset` bytes into the file. Moves it to the next frame that
  // can be trusted, or to the end, and returns how far that was.
  int64_t pass_damage(ByteSource& source, int64_t offset);

 private:
  struct Window {
    std::string_view bytes;
    bool ends;  // The file does, with them.
  };

  static Window look(ByteSource& source);
  // The size of the frame whose damaged header starts the window, if its checksums tell.
  std::optional<size_t> damaged_frame_size(const Window& window);
  bool is_lone_header(const Window& window);
  // Nothing if the run of frames that starts the window is trusted, or else its size.
  std::optional<size_t> doubtful_run_size(const Window& window);

  // The bytes summed in vain by the two ways to look for an end, and how many each may sum.
  uint64_t wasted_on_headers_ = 0;
  uint64_t wasted_on_payloads_ = 0;
  uint64_t allowance_ = 0;
};

}  // namespace feedline
