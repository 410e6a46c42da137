// Writes tensors as TensorProto messages, byte for byte as TensorFlow does.
#include "base/bytes.h"
#include "ops/strings/items.h"
#include "ops/strings/tensor_proto.h"

namespace feedline::tensor_proto {
namespace {

void append_varint(std::string& to, uint64_t value) {
  for (; value >= 0x80; value >>= 7) to += static_cast<char>(value | 0x80);
  to += static_cast<char>(value);
}

// For bytes, `value` is their number, and they must follow.
void append_field(std::string& to, uint32_t number, WireType type, uint64_t value) {
  append_varint(to, number << 3 | static_cast<uint32_t>(type));
  append_varint(to, value);
}

void append_bytes(std::string& to, uint32_t number, std::string_view bytes) {
  append_field(to, number, WireType::kBytes, bytes.size());
  to += bytes;
}

void append_shape(std::string& to, const Shape& shape) {
  std::string dimensions;
  for (const int64_t size : shape) {
    std::string dimension;
    if (size != 0) append_field(dimension, kSize, WireType::kVarint, size);
    append_bytes(dimensions, kDimension, dimension);
  }
  append_bytes(to, kShape, dimensions);
}

Columns serialize(const Call& call) {
  const Column& input = call[0];
  const Encoding encoding = encoding_of(input.dtype());
  Column result = Column::allocate(DType::kString, call.rows, {});
  Arena arena;
  std::string head;
  for (int64_t row = 0; row < call.rows; ++row) {
    head.clear();
    append_field(head, kDType, WireType::kVarint, encoding.code);
    append_shape(head, input.shape(row));
    const size_t content = input.dtype() == DType::kString ? 0 : input.row_bytes(row);
    if (content > 0) append_field(head, kContent, WireType::kBytes, content);
    if (input.dtype() == DType::kString) {
      for (const std::string_view text : input.items<std::string_view>(row)) {
        append_bytes(head, encoding.list, text);
      }
    }
    const size_t size = head.size() + content;
    if (size > INT32_MAX) invalid("A serialised tensor must be under 2 GiB, not ", size, " bytes.");
    char* to = arena.allocate(size);
    copy_bytes(to, head.data(), head.size());
    copy_bytes(to + head.size(), input.data(row), content);
    *result.mutable_data<std::string_view>(row) = {to, size};
  }
  result.set_referents(arena.release());
  return {result};
}

const Registration kSerialize("serialize_tensor", stateless(serialize), {Layout::kAny});

}  // namespace
}  // namespace feedline::tensor_proto
