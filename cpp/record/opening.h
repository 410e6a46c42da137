// Opens a file in the middle of its content, to go on reading where an earlier reader was.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "record/compression.h"

namespace feedline {

class Download;

// The inflated bytes from `offset` on. `download` must be at that file, or null for a local one.
// A compressed file and a pipe are read from their start.
std::unique_ptr<ByteSource> open_at(const std::string& path, Download* download,
                                    Compression compression, uint64_t offset);

// Throws if there are fewer.
void pass_bytes(ByteSource& source, uint64_t count);

}  // namespace feedline
