#pragma once

#include "bindings/bindings.h"

namespace feedline::bindings {

void bind_audit(py::module_& module);

}  // namespace feedline::bindings
