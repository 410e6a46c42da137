#include "example/value_list.h"

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "example/varint.h"

namespace feedline {
namespace {

[[noreturn]] void fail_varints() {
  fail_malformed("a list of integers is cut, or one is too long");
}
[[noreturn]] void fail_floats() { fail_malformed("a list of floats ends inside a value"); }

// Appends the values of a FloatList or an Int64List in their packed form.
void append_numbers(Kind kind, std::string_view list, std::string& packed) {
  const WireType single = kind == Kind::kFloat ? WireType::kFixed32 : WireType::kVarint;
  while (!list.empty()) {
    const Field field = take_field(list);
    if (!field.is(1) && !field.is(1, single)) continue;
    // No value may straddle two chunks.
    if (kind == Kind::kFloat && field.bytes.size() % sizeof(float) != 0) fail_floats();
    if (kind == Kind::kInt64 && !field.bytes.empty() && (field.bytes.back() & 0x80) != 0) {
      fail_varints();
    }
    packed += field.bytes;
  }
}

// Two messages side by side are their merger, provided that each is whole.
void append_message(std::string_view message, std::string& joined) {
  for_each_field(message, 1, [](std::string_view) {});
  joined += message;
}

}  // namespace

DType dtype_of(Kind kind) {
  if (kind == Kind::kBytes) return DType::kString;
  return kind == Kind::kFloat ? DType::kFloat32 : DType::kInt64;
}

Kind kind_of(DType dtype) {
  for (const Kind kind : {Kind::kBytes, Kind::kFloat, Kind::kInt64}) {
    if (dtype_of(kind) == dtype) return kind;
  }
  invalid("A feature is float32, int64 or string, not ", dtype, ".");
}

int64_t ValueList::count() const {
  if (kind == Kind::kInt64) {
    return static_cast<int64_t>(count_varints(payload.data(), payload.size()));
  }
  if (kind == Kind::kFloat) {
    if (payload.size() % sizeof(float) != 0) fail_floats();
    return static_cast<int64_t>(payload.size() / sizeof(float));
  }
  int64_t strings = 0;
  for_each_field(payload, 1, [&strings](std::string_view) { ++strings; });
  return strings;
}

void ValueList::decode(char* to, int64_t items, const char* end) const {
  if (kind == Kind::kInt64) {
    // Each value takes a byte at least.
    if (to != nullptr && payload.size() <= (end - to) / sizeof(int64_t)) {
      if (!decode_varints(payload.data(), payload.size(), reinterpret_cast<int64_t*>(to))) {
        fail_varints();
      }
      return;
    }
    thread_local std::vector<int64_t> values;
    if (values.size() < payload.size()) values.resize(payload.size());
    if (!decode_varints(payload.data(), payload.size(), values.data())) fail_varints();
    if (to != nullptr) copy_bytes(to, values.data(), items * sizeof(int64_t));
  } else if (to != nullptr && kind == Kind::kFloat) {
    copy_bytes(to, payload.data(), payload.size());
  } else if (to != nullptr) {
    auto* strings = reinterpret_cast<std::string_view*>(to);
    for_each_field(payload, 1, [&](std::string_view value) {
      if (items-- == 0) fail_changed();
      *strings++ = value;
    });
    if (items != 0) fail_changed();
  }
}

void ValueList::decode(char* to) const {
  const int64_t items = count();
  decode(to, items, to == nullptr ? nullptr : to + items * item_size(dtype_of(kind)));
}

void fail_changed() { fail_malformed("it changed while it was being parsed"); }

ValueList read_any_list(std::string_view feature, Arena& arena) {
  thread_local std::string payload;
  payload.clear();
  Kind kind = Kind::kNone;
  while (!feature.empty()) {
    const Field list = take_field(feature);
    if (list.type != WireType::kBytes || list.number > 3) continue;
    // The kinds are a oneof: another kind replaces, the same kind appends.
    if (static_cast<Kind>(list.number) != kind) payload.clear();
    kind = static_cast<Kind>(list.number);
    if (kind == Kind::kBytes) {
      append_message(list.bytes, payload);
    } else {
      append_numbers(kind, list.bytes, payload);
    }
  }
  return {kind, arena.copy(payload)};
}

MapEntry read_any_map_entry(std::string_view entry, Arena& arena) {
  MapEntry found{entry.substr(0, 0), entry.substr(0, 0)};
  int values = 0;
  for (std::string_view rest = entry; !rest.empty();) {
    const Field field = take_field(rest);
    if (field.is(1)) found.key = field.bytes;
    if (field.is(2)) {
      found.value = field.bytes;
      ++values;
    }
  }
  if (values > 1) {
    std::string joined(kReadableBefore, '\0');
    for_each_field(entry, 2, [&joined](std::string_view value) { append_message(value, joined); });
    found.value = arena.copy(joined).substr(kReadableBefore);
  }
  return found;
}

}  // namespace feedline
