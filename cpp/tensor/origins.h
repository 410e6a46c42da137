// Values may have been read from a mapped file at any time until they were copied out of it.
#pragma once

#include <cstdint>
#include <optional>

#include "tensor/block.h"

namespace feedline {

// The error for an element that came from a file that has changed, which cannot be trusted.
std::optional<Error> changed_origin(const Column& origins, int64_t row);

// Throws that error for any row. Call it after copying the values.
void check_origins(const Column& origins);

}  // namespace feedline
