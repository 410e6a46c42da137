// What `pack` decides for one row: which parts of which documents it has. No token is copied until
// the kernels in packed_row.cc write the row, on a worker and usually straight into its batch.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "ops/attr.h"
#include "tensor/block.h"

namespace feedline {

// One of the keys that are packed in step.
struct PackedKey {
  explicit PackedKey(const Attr& attrs)
      : column(static_cast<size_t>(attrs["column"].integer())), length(attrs["length"].integer()) {}

  // The number of its tokens in a document. A scalar is one token.
  int64_t tokens_in(const Ref& document) const {
    const Shape& shape = document.block().columns[column].shape(document.row());
    return shape.rank() == 0 ? 1 : shape[0];
  }

  size_t column;   // In a document.
  int64_t length;  // Of a row.
};

// The tokens of a document from `start` to `end`, or as many of those as a key has and a row holds.
struct Segment {
  int64_t tokens(const PackedKey& key) const {
    return std::min(std::min(key.tokens_in(document), end) - start, key.length);
  }
  bool is_empty() const { return start == end; }
  Segment share() const { return {document.share(), number, start, end}; }

  Ref document;
  int64_t number = 0;  // Of the document, in the input.
  int64_t start = 0;
  int64_t end = 0;
};

struct PackedRow final : Object {
  explicit PackedRow(std::vector<Segment> all) : segments(std::move(all)) {}

  size_t own_bytes() const override { return segments.capacity() * sizeof(Segment); }
  void add_parts_to(Footprint& footprint) const override;
  size_t held_value_bytes() const override;
  std::shared_ptr<const Object> detached() const override;

  std::vector<Segment> segments;
};

}  // namespace feedline
