#include "tensor/dtype.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace feedline {
namespace {

constexpr std::array<std::string_view, 17> kNames = {
    "bool",    "int8",      "int16",      "int32",   "int64",    "uint8",
    "uint16",  "uint32",    "uint64",     "float16", "bfloat16", "float32",
    "float64", "complex64", "complex128", "string",  "variant"};

}  // namespace

std::string to_string(DType dtype) { return std::string(kNames[static_cast<size_t>(dtype)]); }

DType dtype_named(std::string_view name) {
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end()) invalid("There is no dtype named ", quote(name), ".");
  return static_cast<DType>(found - kNames.begin());
}

}  // namespace feedline
