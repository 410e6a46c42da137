#include "example/wire.h"

#include "base/error.h"

namespace feedline {
namespace {

constexpr int kDeepestGroup = 100;

uint64_t take_varint(std::string_view& message, size_t longest) {
  uint64_t value = 0;
  for (size_t index = 0; index < longest; ++index) {
    if (index == message.size()) fail_malformed("it ends inside a number");
    const auto byte = static_cast<uint8_t>(message[index]);
    value |= static_cast<uint64_t>(byte & 0x7F) << (7 * index);
    if (byte < 0x80) {
      message.remove_prefix(index + 1);
      return value;
    }
  }
  fail_malformed("a number is too long");
}

std::string_view take_bytes(std::string_view& message, uint64_t count) {
  if (count > message.size()) fail_malformed("a field is longer than the message around it");
  const std::string_view bytes = message.substr(0, count);
  message.remove_prefix(count);
  return bytes;
}

void skip_group(std::string_view& message, uint32_t number, int depth) {
  if (depth > kDeepestGroup) fail_malformed("groups are nested too deeply");
  while (!message.empty()) {
    const Field inner = take_any_field(message, depth);
    if (inner.is(number, WireType::kGroupEnd)) return;
    if (inner.type == WireType::kGroupEnd) break;
  }
  fail_malformed("a group has no end");
}

}  // namespace

void fail_malformed(std::string_view why) {
  invalid("The record is not a valid Example or SequenceExample: ", why,
          ". Does the file hold another kind of message?");
}

Field take_any_field(std::string_view& message, int depth) {
  const uint64_t tag = take_varint(message, 5);
  if (tag < 8 || tag > UINT32_MAX) fail_malformed("a field has an impossible number");
  Field field{static_cast<uint32_t>(tag >> 3), static_cast<WireType>(tag & 7), {}};
  switch (field.type) {
    case WireType::kVarint: {
      const std::string_view start = message;
      take_varint(message, 10);
      field.bytes = start.substr(0, start.size() - message.size());
      break;
    }
    case WireType::kFixed64:
      field.bytes = take_bytes(message, 8);
      break;
    case WireType::kFixed32:
      field.bytes = take_bytes(message, 4);
      break;
    case WireType::kBytes:
      field.bytes = take_bytes(message, take_varint(message, 10));
      break;
    case WireType::kGroup:
      skip_group(message, field.number, depth + 1);
      break;
    case WireType::kGroupEnd:
      if (depth == 0) fail_malformed("a group ends that never began");
      break;
    default:
      fail_malformed("a field has an unknown wire type");
  }
  return field;
}

}  // namespace feedline
