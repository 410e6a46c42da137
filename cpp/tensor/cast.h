// Conversion between bool and the numeric dtypes.
//
// Integers wrap. A float loses its fraction on the way to an integer; NaN and values beyond 32 bits
// (or 64, for the wider dtypes) become the lowest integer of that width, which then wraps.
#pragma once

#include <cstdint>

#include "tensor/column.h"

namespace feedline {

// Chooses its loops once, so keep it for many calls.
class Caster {
 public:
  using Loop = void (*)(const void* from, void* to, int64_t count);

  // Equal dtypes, of any kind, are copied.
  Caster(DType from, DType to);

  // The two arrays must not overlap.
  void operator()(const void* from, void* to, int64_t count) const;

 private:
  DType from_;
  DType to_;
  Loop widen_ = nullptr;  // Only where no one loop goes all the way.
  Loop finish_ = nullptr;
};

inline void cast_items(DType from_dtype, const void* from, DType to_dtype, void* to,
                       int64_t count) {
  Caster(from_dtype, to_dtype)(from, to, count);
}

// The column itself if it has that dtype. Otherwise a new one, packed if its rows have one shape.
Column cast(const Column& column, DType dtype);

}  // namespace feedline
