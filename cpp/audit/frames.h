// Framed records in bulk, for copying them from file to file.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "audit/scan.h"
#include "example/encoder.h"

namespace feedline {

// The size of the block's records with their frames.
size_t framed_size(const ScannedRecords& block);

Frames copy_frames(const ScannedRecords& block);

// The frames at `rows`, out of those that end at `ends` in `bytes`.
Frames take_frames(std::string_view bytes, std::span<const int64_t> ends,
                   std::span<const int64_t> rows);

}  // namespace feedline
