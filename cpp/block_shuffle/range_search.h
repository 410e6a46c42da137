// Finds the records that start in a range of a file, without reading the bytes before it.
//
// The first valid header in the range is taken for a record's, and the chain of records is followed
// from there over the range's end. That header could be one inside a record, though, and damage
// could hide others. So the chain must land on the header that the same search finds first in the
// next range, and go on from there as far as was read.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "block_shuffle/file_bytes.h"
#include "block_shuffle/found.h"

namespace feedline {

// The first valid header from `from` on, or else the size of `bytes`.
size_t find_header(std::string_view bytes, size_t from = 0);

bool are_intact(const Found& found);

// Nothing if the chain is in doubt. `usual_frame` is about how long the file's records are.
std::optional<Found> search_range(const FileBytes& file, int64_t start, int64_t end,
                                  int64_t usual_frame);

}  // namespace feedline
