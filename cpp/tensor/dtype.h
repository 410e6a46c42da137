// The types of values.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/memory.h"

namespace feedline {

enum class DType : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
  kString,   // Items are std::string_view.
  kVariant,  // Items are Handle.
};

// Something that attributes and variant values can hold: a program, a plan, a dataset.
struct Object : Memory {
  // The size of the values that it holds.
  virtual size_t held_value_bytes() const { return 0; }
  // The same object with a copy of those values, as in `deep_copy`. Null if it cannot make one.
  virtual std::shared_ptr<const Object> detached() const { return nullptr; }
};

struct Handle {
  const Object* object;
};

constexpr size_t item_size(DType dtype) {
  constexpr uint8_t kSizes[] = {
      1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16, sizeof(std::string_view), sizeof(Handle)};
  return kSizes[static_cast<size_t>(dtype)];
}

// Whether items point at memory outside the column's own storage.
constexpr bool is_indirect(DType dtype) { return dtype >= DType::kString; }

std::string to_string(DType dtype);
DType dtype_named(std::string_view name);

}  // namespace feedline
