// Unaligned loads and stores. The formats are little-endian, and so are the CPUs we build for.
#pragma once

#include <bit>
#include <cstring>

namespace feedline {

static_assert(std::endian::native == std::endian::little);

template <typename T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
void store(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

// memcpy that accepts null pointers for no bytes, and makes no call for the size of one value.
inline void copy_bytes(void* to, const void* from, size_t size) {
  if (size == 8) {
    std::memcpy(to, from, 8);
  } else if (size == 4) {
    std::memcpy(to, from, 4);
  } else if (size == 16) {
    std::memcpy(to, from, 16);
  } else if (size != 0) {
    std::memcpy(to, from, size);
  }
}

}  // namespace feedline
