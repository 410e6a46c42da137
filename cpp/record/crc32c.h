// CRC32C (Castagnoli), the checksum of TFRecord files. Any thread may call these functions.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace feedline {

// Reads nothing outside [data, data + size), so the bytes may end where a mapping ends.
uint32_t crc32c(const char* data, size_t size);

// The form in which a TFRecord file stores a checksum.
inline uint32_t mask_crc(uint32_t crc) { return std::rotr(crc, 15) + 0xa282ead8U; }

struct Crc32cKernel {
  const char* name;
  uint32_t (*compute)(const char* data, size_t size);
};

// All that this CPU may run: the one behind crc32c() first, "portable" last.
std::span<const Crc32cKernel> crc32c_kernels();

}  // namespace feedline
