// Numbers from text, the same in every locale.
#pragma once

#include <string>
#include <string_view>

#include "tensor/dtype.h"

namespace feedline {

// Writes one item to `to`, or returns false. Spaces may surround the number.
using NumberParser = bool (*)(std::string_view text, void* to);

// For float32, float64 and integers of 32 and 64 bits.
NumberParser number_parser(DType dtype);

// A sentence or two that say why `text` was refused.
std::string explain_bad_number(std::string_view text, DType dtype);

}  // namespace feedline
