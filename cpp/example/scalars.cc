#include "example/scalars.h"

#include <bit>
#include <type_traits>

#include "example/value_list.h"

namespace feedline {
namespace {

template <typename T>
constexpr std::string_view kZeroFeature =
    std::is_same_v<T, float>
        ? std::string_view("\x12\x06\x0A\x04\0\0\0\0", 8)
        : std::string_view("....\x1A\x03\x0A\x01\0", 9).substr(kReadableBefore);

// Absent values fall at random, so they are decoded as a zero to which the fallback is added.
template <typename T>
bool decode_or_fall_back(std::string_view feature, const T* fallback, T& to) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  if (fallback == nullptr) return decode_scalar(feature, to);
  const uintptr_t absent = -static_cast<uintptr_t>(feature.empty());
  const uintptr_t chosen = (reinterpret_cast<uintptr_t>(feature.data()) & ~absent) |
                           (reinterpret_cast<uintptr_t>(kZeroFeature<T>.data()) & absent);
  T value{};
  const bool decoded = decode_scalar(
      {reinterpret_cast<const char*>(chosen), feature.size() | (kZeroFeature<T>.size() & absent)},
      value);
  store(&to, static_cast<Bits>(std::bit_cast<Bits>(value) | (load<Bits>(fallback) & absent)));
  return decoded;
}

bool decode_or_fall_back(std::string_view feature, const std::string_view* fallback,
                         std::string_view& to) {
  if (!feature.empty() || fallback == nullptr) return decode_scalar(feature, to);
  to = *fallback;
  return true;
}

}  // namespace

template <typename T>
size_t decode_scalars(std::span<const std::string_view> features, const T* fallback, T* to) {
  size_t done = 0;
  if constexpr (std::is_arithmetic_v<T>) done = decode_scalar_vectors(features, fallback, to);
  while (done < features.size() && decode_or_fall_back(features[done], fallback, to[done])) ++done;
  return done;
}

template size_t decode_scalars(std::span<const std::string_view>, const float*, float*);
template size_t decode_scalars(std::span<const std::string_view>, const int64_t*, int64_t*);
template size_t decode_scalars(std::span<const std::string_view>, const std::string_view*,
                               std::string_view*);

}  // namespace feedline
