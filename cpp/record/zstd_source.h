// Zstandard streams. Only compression.cc needs this.
#pragma once

#include <memory>

#include "record/byte_source.h"

namespace feedline {

// The content of every frame in `source`. Damage throws, after the blocks before it.
std::unique_ptr<ByteSource> zstd_source(std::unique_ptr<ByteSource> source, size_t chunk_size);

}  // namespace feedline
