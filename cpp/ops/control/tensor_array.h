// The variant values behind TensorArray.
#pragma once

#include "tensor/column.h"

namespace feedline {

// The same variants, keeping alive only the arrays that they are. Other objects stay as they are.
Column detach_arrays(const Column& variants);

}  // namespace feedline
