// Finds where a file's records go on after damage.
//
// The next valid header will not do: the damaged record may hold a whole TFRecord file, whose
// records must not pass for this file's. So the record's own end is looked for first, by what is
// left of its checksums. Failing that, the next run of frames is taken that shows no sign of being
// such a file. What is found depends on the file's bytes alone, not on how they arrive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "record/byte_source.h"
#include "record/frame.h"

namespace feedline {

// No record is this long, so a header that says so is damaged whatever its checksum.
inline constexpr uint64_t kImpossibleLength = uint64_t{1} << 40;
inline constexpr size_t kEmptyFrame = kHeaderSize + kFooterSize;

// Whether there is a valid header at `at`, which may lie beyond the end.
bool starts_frame(std::string_view bytes, size_t at);
bool has_intact_payload(const char* header, size_t length);

// Frames that follow one another, each with a valid header.
struct FrameRun {
  size_t start = 0;
  size_t last = 0;  // Where the last frame starts.
  size_t end = 0;   // Beyond the bytes if that frame is cut.
  size_t frames = 0;
};

// Whether `bytes` start with a whole record, of whose header the length or its checksum is intact.
bool has_recoverable_header(std::string_view bytes);

// A saved position counts the records that its release found, so 0.1.0's search is kept to finish
// the iterations that began there. It drops every run of frames that ends where damage begins.
enum class Search : uint8_t { kCurrent, kFirstRelease };

// One serves one file, for which it takes linear time and bounded memory.
class FrameFinder {
 public:
  // What lies before the source's position.
  struct Past {
    int64_t records = 0;
    int64_t bytes = 0;
  };

  // What earlier searches in the file have left for the later ones.
  struct Findings {
    // Of the records near the first damage that hold files. 0 if none does.
    std::optional<size_t> largest_holder;
    // The bytes summed in vain by the two ways to look for an end.
    uint64_t wasted_on_headers = 0;
    uint64_t wasted_on_payloads = 0;
  };

  explicit FrameFinder(Search search) : search_(search) {}

  const Findings& findings() const { return findings_; }
  void set_findings(const Findings& findings) { findings_ = findings; }

  // `source` is at a damaged header. Moves it to the next frame that can be trusted, or to the end,
  // and returns how far that was.
  int64_t pass_damage(ByteSource& source, Past past);

  // `source` is at a frame of `size` bytes that has a wrong payload and no header behind it. If it
  // has lost bytes, later records start within that size. Returns how far off the first one is.
  std::optional<size_t> find_swallowed(ByteSource& source, size_t size, Past past);

 private:
  struct Window {
    std::string_view bytes;
    bool ends;  // The file does, with them.
  };

  Window look(ByteSource& source) const;
  void begin_search(const Window& window, Past past);
  // The size of the frame whose damaged header starts `bytes`, if its checksums tell.
  std::optional<size_t> damaged_frame_size(std::string_view bytes);
  // These ask about the header that starts the window.
  bool is_lone_header(const Window& window);
  // If it begins a stored file: how much of that to pass over.
  std::optional<size_t> stored_size(const Window& window);
  std::optional<size_t> stored_size_in_first_release(const Window& window);
  bool is_out_of_character(const FrameRun& run, const FrameRun& following) const;

  Search search_;
  Past past_;
  Findings findings_;
  uint64_t allowance_ = 0;  // How many bytes each way to look for an end may sum in vain.
};

}  // namespace feedline
