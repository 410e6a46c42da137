// Verifies that the files which elements came from are still as they were.
//
// A string may be a view of a mapped file, which can change until the string has been copied. So
// each element's origins are checked once, when it is delivered. A stage needs these functions only
// if something of an element lives on without its origins: a value, or a decision based on one.
#pragma once

#include <cstdint>
#include <optional>

#include "tensor/block.h"

namespace feedline {

// The error for an element that came from a file that has changed, which cannot be trusted.
std::optional<Error> changed_origin(const Column& origins, int64_t row);
// False if no row has one. It is much faster than asking for each.
bool may_have_changed(const Column& origins);
// Throws that error for any row. Call it after copying the values.
void check_origins(const Column& origins);

// Makes `columns` safe to keep without their `origins`: copies their strings, and checks.
void drop_origins(Columns& columns, const Column& origins);

// Call it before a stretch of work on elements, so that a changed file cannot kill the process.
void protect_reads();

}  // namespace feedline
