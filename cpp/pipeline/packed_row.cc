#include "pipeline/packed_row.h"

#include <numeric>

#include "base/bytes.h"
#include "ops/op.h"
#include "tensor/gather.h"
#include "tensor/origins.h"
#include "tensor/stack.h"

namespace feedline {

void PackedRow::add_parts_to(Footprint& footprint) const {
  for (const Segment& segment : segments) segment.document.add_to(footprint);
}

size_t PackedRow::held_value_bytes() const {
  size_t bytes = 0;
  for (const Segment& segment : segments) bytes += element_bytes(segment.document);
  return bytes;
}

std::shared_ptr<const Object> PackedRow::detached() const {
  std::vector<Segment> copies;
  std::vector<Ref*> documents;
  copies.reserve(segments.size());
  for (const Segment& segment : segments) {
    documents.push_back(&copies.emplace_back(segment.share()).document);
  }
  detach(documents);
  return std::make_shared<PackedRow>(std::move(copies));
}

namespace {

const std::vector<Segment>& segments_at(const Call& call, int64_t row) {
  const Object* object =
      call[0].dtype() == DType::kVariant ? call[0].data<Handle>(row)->object : nullptr;
  const auto* found = dynamic_cast<const PackedRow*>(object);
  if (found == nullptr) fail(Code::kInternal, "Expected a row of pack.");
  return found->segments;
}

// Those of all the rows' documents, as one row.
Column origins_of_documents(const Call& call) {
  std::vector<Origin> origins;
  for (int64_t row = 0; row < call.rows; ++row) {
    for (const Segment& segment : segments_at(call, row)) {
      const Column& own = segment.document.block().origins;
      if (own.rows() == 0) continue;
      const int64_t at = segment.document.row();
      std::copy_n(own.data<Origin>(at), own.size(at) / kOriginWords, std::back_inserter(origins));
    }
  }
  Column column = Column::allocate(DType::kInt64, 1, {std::ssize(origins), kOriginWords});
  std::ranges::copy(origins, column.mutable_data<Origin>());
  return column;
}

// The stage has checked that each document has the dtype of "padding", and tokens of "token_shape".
Kernel make_packed_tokens(const Attr& attrs) {
  return [key = PackedKey(attrs), padding = attrs["padding"].tensor(),
          token_shape = attrs["token_shape"].shape()](const Call& call) {
    Columns rows = {
        Column::allocate(padding.dtype(), call.rows, token_shape.with_leading(key.length))};
    const int64_t items = token_shape.size();
    const size_t token_bytes = items * padding.row_bytes();
    for (int64_t row = 0; row < call.rows; ++row) {
      char* const to = rows[0].mutable_data(row);
      int64_t used = 0;
      for (const Segment& segment : segments_at(call, row)) {
        const Ref& document = segment.document;
        const char* from = document.block().columns[key.column].data(document.row());
        const int64_t count = segment.tokens(key);
        copy_bytes(to + used * token_bytes, from + segment.start * token_bytes,
                   count * token_bytes);
        used += count;
      }
      fill_items(to + used * token_bytes, (key.length - used) * items, padding.data(),
                 padding.row_bytes());
    }
    drop_origins(rows, origins_of_documents(call));
    return rows;
  };
}

// Gives a number for each token, and 0 for padding. `write` does so for the segment with that id.
template <void (*write)(int32_t* to, int32_t count, int32_t id)>
Kernel make_packed_numbers(const Attr& attrs) {
  return [key = PackedKey(attrs)](const Call& call) -> Columns {
    Column numbers = Column::allocate(DType::kInt32, call.rows, {key.length});
    for (int64_t row = 0; row < call.rows; ++row) {
      auto* to = numbers.mutable_data<int32_t>(row);
      auto* const end = to + key.length;
      int32_t id = 0;
      for (const Segment& segment : segments_at(call, row)) {
        const auto count = static_cast<int32_t>(segment.tokens(key));
        write(to, count, ++id);
        to += count;
      }
      std::fill(to, end, 0);
    }
    return {numbers};
  };
}

void write_segment_id(int32_t* to, int32_t count, int32_t id) { std::fill_n(to, count, id); }
void write_positions(int32_t* to, int32_t count, int32_t /*id*/) { std::iota(to, to + count, 0); }

const Registration kPackedTokens("packed_tokens", make_packed_tokens);
const Registration kPackedSegmentIds("packed_segment_ids", make_packed_numbers<write_segment_id>);
const Registration kPackedPositions("packed_positions", make_packed_numbers<write_positions>);

}  // namespace
}  // namespace feedline
