// Runs of frames in damaged bytes, and the signs that a run is a file stored inside a record.
// The functions accept any bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "record/frame.h"

namespace feedline {

// No record is this long, so a header that says so is damaged whatever its checksum.
inline constexpr uint64_t kImpossibleLength = uint64_t{1} << 40;
inline constexpr size_t kEmptyFrame = kHeaderSize + kFooterSize;

// Whether there is a valid header at `at`, which may lie beyond the end.
bool starts_frame(std::string_view bytes, size_t at);
// The first valid header from `from` on, or else the size of `bytes`.
size_t next_header(std::string_view bytes, size_t from = 0);
bool has_intact_payload(const char* header, size_t length);

// Frames that follow one another, each with a valid header.
struct FrameRun {
  size_t start = 0;
  size_t last = 0;  // Where the last frame starts.
  size_t end = 0;   // Beyond the bytes if that frame is cut.
  size_t frames = 0;
};

FrameRun run_at(std::string_view bytes, size_t start, size_t most_frames = SIZE_MAX);

// The size of the largest intact frame whose payload holds a frame, or 0.
size_t largest_holder(std::string_view bytes);

// If `before` ends as an Example does just ahead of a bytes value: that value's size. Else 0.
size_t announced_value(std::string_view before);

// Whether `gap`, which lies between a run and the next header, looks like the undamaged rest of a
// payload and its footer. Damage leaves noise or one repeated byte instead.
// If the file's records are `texts`, text may just as well be the end of one of them.
bool is_rest_of_record(std::string_view gap, bool texts);

// Whether the run starts with a record of text.
bool starts_with_text(std::string_view bytes, const FrameRun& run);

}  // namespace feedline
