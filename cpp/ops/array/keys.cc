#include "ops/array/keys.h"

#include <bit>
#include <cmath>
#include <concepts>
#include <utility>

#include "ops/axes.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

template <typename SortKey, typename T>
SortKey key_of(T value) {
  using Signed = std::make_signed_t<SortKey>;
  constexpr int kSignShift = 8 * sizeof(SortKey) - 1;
  constexpr SortKey kSignBit = SortKey{1} << kSignShift;
  if constexpr (std::is_unsigned_v<T>) {
    return value;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<SortKey>(Signed{value}) ^ kSignBit;
  } else {
    using Float = std::conditional_t<sizeof(SortKey) == sizeof(float), float, double>;
    using Own = std::conditional_t<std::same_as<T, double>, double, float>;
    const Float number = static_cast<Own>(value) + Float{0};  // -0 + 0 is 0.
    const auto bits = std::bit_cast<SortKey>(number);
    const auto if_negative = static_cast<SortKey>(static_cast<Signed>(bits) >> kSignShift);
    return std::isnan(number) ? ~SortKey{0} : bits ^ (if_negative | kSignBit);
  }
}

template <typename SortKey, typename T>
void read_keys(const void* items, size_t count, SortKey flip, SortKey* __restrict keys) {
  const auto* values = static_cast<const T*>(items);
  for (size_t at = 0; at < count; ++at) keys[at] = key_of<SortKey>(values[at]) ^ flip;
}

template <typename SortKey, typename T>
void store_as(std::span<const SortKey> values, T* to, int64_t stride) {
  if (stride == 1) {
    for (size_t at = 0; at < values.size(); ++at) to[at] = static_cast<T>(values[at]);
  } else {
    for (size_t at = 0; at < values.size(); ++at) to[at * stride] = static_cast<T>(values[at]);
  }
}

}  // namespace

template <typename SortKey>
KeyReader<SortKey> key_reader(DType dtype) {
  return visit_number(dtype, []<typename T>(Type<T>) -> KeyReader<SortKey> {
    if constexpr (sizeof(T) > sizeof(SortKey) || requires(T number) { number.imag(); }) {
      invalid("Complex numbers have no order.");
    } else if constexpr (sizeof(T) == sizeof(SortKey)) {
      return vectorised<read_keys<SortKey, T>>();
    } else {
      return read_keys<SortKey, T>;
    }
  });
}

template <typename SortKey>
void store_integers(std::span<const SortKey> values, int64_t limit, Column& column, int64_t row,
                    int64_t first, int64_t stride) {
  if (column.dtype() == DType::kInt64) {
    store_as(values, column.mutable_data<int64_t>(row) + first, stride);
  } else if (column.dtype() == DType::kInt32 && limit <= INT32_MAX) {
    store_as(values, column.mutable_data<int32_t>(row) + first, stride);
  } else {
    for (const SortKey value : values) {
      set_integer(column, row, std::exchange(first, first + stride), static_cast<int64_t>(value));
    }
  }
}

template KeyReader<uint32_t> key_reader(DType);
template KeyReader<uint64_t> key_reader(DType);
template void store_integers(std::span<const uint32_t>, int64_t, Column&, int64_t, int64_t,
                             int64_t);
template void store_integers(std::span<const uint64_t>, int64_t, Column&, int64_t, int64_t,
                             int64_t);

}  // namespace feedline
