// Compressed streams.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "record/byte_source.h"

namespace feedline {

enum class Compression : uint8_t { kNone, kGzip, kZlib, kZstd };

// Takes "", "GZIP", "ZLIB" or "ZSTD" in any letter case.
Compression compression_named(std::string_view name);
std::string_view name_of(Compression compression);

// Judges by the magic bytes at the start of `head`.
Compression compression_of(std::string_view head);

// The inflated bytes of `source`: every member, stream or frame in it. A cut or damaged stream
// throws DataLoss, after the bytes before the damage, and again at each later try.
std::unique_ptr<ByteSource> inflated(std::unique_ptr<ByteSource> source, Compression compression);

// "isa-l" or "zlib".
std::string_view inflate_library();

}  // namespace feedline
