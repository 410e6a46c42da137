// Turning the rows of a column into one tensor: the ways in which a batch is made.
// Each function takes at least one row, and returns a column of exactly one.
#pragma once

#include <optional>

#include "tensor/column.h"

namespace feedline {

// Adds a leading axis. A packed column is not copied. Throws if the rows differ in shape.
Column stack_rows(const Column& column);

// Adds a leading axis, and fills each row up to `shape`, where -1 stands for the longest row.
// `padding` is one item, or absent for zeros and empty strings.
Column stack_padded(const Column& column, const Shape& shape, const std::optional<Column>& padding);

// Joins the rows along their first axis.
Column concatenate_rows(const Column& column);

// Fills `count` items with copies of `item`.
void fill_items(char* to, int64_t count, const char* item, size_t size);

}  // namespace feedline
