// State that lasts from one run of a session to the next. Operations take it as a variant input.
#pragma once

#include <memory>

#include "ops/op.h"

namespace feedline {

// The resource that `handle` stands for. Unlike other objects it changes, under a lock of its own.
template <typename T>
T& resource(const Column& handle) {
  const T* found = handle.dtype() == DType::kVariant && handle.size() == 1
                       ? dynamic_cast<const T*>(handle.data<Handle>()->object)
                       : nullptr;
  if (found == nullptr) invalid("An operation was given another kind of resource than it needs.");
  return const_cast<T&>(*found);
}

// The kernel that makes a T of its attributes.
template <typename T>
Kernel make_resource(const Attr& attrs) {
  return
      [attrs](const Call&) -> Columns { return {Column::of_object(std::make_shared<T>(attrs))}; };
}

// An operation that uses resources, and so runs for one row at a time.
inline Registration with_effects(const std::string& name, const KernelMaker& make) {
  return {name, make, {Layout::kAny}, {.impure = true}};
}

template <typename T>
Column scalar_column(DType dtype, T value) {
  Column column = Column::allocate(dtype, 1, {});
  *column.mutable_data<T>() = value;
  return column;
}

// Says where the values that this run has just read came from, as a column of one row. If it reads
// only once, an error in the data then names the record.
void note_origins(Column origins);

}  // namespace feedline
