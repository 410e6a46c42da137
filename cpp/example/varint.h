// Packed protobuf varints. Any thread may call these functions, and none reads outside its input.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace feedline {

// The number of bytes whose high bit is clear: each ends a varint.
size_t count_varints(const char* data, size_t size);

// Writes count_varints(data, size) values, dropping bits past the 64th as protobuf does.
// Returns false if a varint is longer than ten bytes or the last is cut. The values are then
// unspecified, but still nothing is written beyond them.
bool decode_varints(const char* data, size_t size, int64_t* out);

struct VarintKernel {
  const char* name;
  size_t (*count)(const char* data, size_t size);
  bool (*decode)(const char* data, size_t size, int64_t* out);
};

// All that this CPU may run: the one behind the functions above first, "portable" last.
std::span<const VarintKernel> varint_kernels();

}  // namespace feedline
