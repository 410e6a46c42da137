// One field of any protobuf message.
#include <algorithm>

#include "base/bytes.h"
#include "example/wire.h"
#include "ops/strings/items.h"

namespace feedline {
namespace {

uint64_t take_wire_number(std::string_view& bytes, WireType type) {
  uint64_t bits = 0;
  if (type != WireType::kVarint) {
    const size_t size = type == WireType::kFixed32 ? 4 : 8;
    if (bytes.size() < size) fail_malformed("A list of numbers ends within one");
    copy_bytes(reinterpret_cast<char*>(&bits), bytes.data(), size);
    bytes.remove_prefix(size);
    return bits;
  }
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes[0]);
    bytes.remove_prefix(1);
    bits |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return bits;
  }
  fail_malformed("A number has no end");
}

// Takes messages and the padding. Gives how many values each message has, and those values along a
// new, padded axis. A number is given as the uint64 of its bits on the wire.
template <typename T>
Columns read_proto_field(const Call& call, const Attr& attrs) {
  const auto number = static_cast<uint32_t>(attrs["number"].integer());
  const auto type = static_cast<WireType>(attrs["wire_type"].integer());
  const bool repeated = attrs["repeated"].flag();
  std::vector<T> values;
  const Column counts = map_items(call[0], DType::kInt32, [&](std::string_view message) {
    const size_t before = values.size();
    while (!message.empty()) {
      Field field = take_field(message);
      // As in protobuf, a field of another wire type is an unknown one.
      if (!field.is(number, type) && !field.is(number)) continue;
      if (!repeated) values.resize(before);
      if constexpr (std::is_same_v<T, std::string_view>) {
        values.push_back(field.bytes);
      } else {
        while (!field.bytes.empty()) values.push_back(take_wire_number(field.bytes, type));
      }
    }
    return static_cast<int32_t>(values.size() - before);
  });
  std::vector<Shape> shapes;
  for (int64_t row = 0; row < call.rows; ++row) {
    int32_t width = 1;
    for (const int32_t count : counts.items<int32_t>(row)) width = std::max(width, count);
    shapes.emplace_back(call[0].shape(row)).push_back(width);
  }
  Column padded = Column::allocate(call[1].dtype(), shapes);
  auto from = values.begin();
  for (int64_t row = 0; row < call.rows; ++row) {
    T* to = padded.mutable_data<T>(row);
    for (const int32_t count : counts.items<int32_t>(row)) {
      const int64_t width = shapes[row][shapes[row].rank() - 1];
      to = std::fill_n(std::copy_n(from, count, to), width - count, *call[1].data<T>(row));
      from += count;
    }
  }
  return {counts, padded};
}

Columns proto_field(const Call& call, const Attr& attrs) {
  return call[1].dtype() == DType::kString ? read_proto_field<std::string_view>(call, attrs)
                                           : read_proto_field<uint64_t>(call, attrs);
}

const Registration kProtoField("proto_field", with_attrs(proto_field), {Layout::kAny});

}  // namespace
}  // namespace feedline
