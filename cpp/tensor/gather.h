// From references back to values.
#pragma once

#include <span>
#include <vector>

#include "tensor/block.h"

namespace feedline {

// One block with the elements of `run`, which is not empty and holds no failed element.
Block gather(Run run);

// Puts the columns of `part` behind those of `joined`, as zip does. Throws if a file has changed.
void append_columns(Block& joined, Block part);

std::vector<Key> keys_of(std::span<const Ref> run);

// A copy that keeps none of the original's memory alive.
Block deep_copy(Block block);

// Points the references at fresh blocks that hold their elements and nothing else. Failed elements
// stay as they are. With `lasting`, see Column::make_lasting.
void detach(std::span<Ref* const> refs, bool lasting = false);

// The size of the element's values and of its reference.
size_t element_bytes(const Ref& ref);

// About how much memory the elements' values take, judged from a sample of them.
size_t estimate_bytes(std::span<const Ref> run, size_t samples = 4);

}  // namespace feedline
