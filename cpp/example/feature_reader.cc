#include "example/feature_reader.h"

#include <algorithm>

#include "base/bytes.h"
#include "example/diagnosis.h"
#include "tensor/padding_limit.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

using Form = FeatureSpec::Form;

// A Feature with one number, as libraries write it, is recognised and decoded without a branch.

bool decode_scalar(std::string_view feature, float& value) {
  if (feature.size() != 8) return false;
  value = load<float>(feature.data() + 4);
  return load<uint32_t>(feature.data()) == 0x040A0612;
}

bool decode_scalar(std::string_view feature, int64_t& value) {
  const uint64_t length = feature.size() - 4;
  if (length - 1 >= 8) return false;
  const int unused_bits = 64 - 8 * static_cast<int>(length);
  // The last eight bytes, which may start before the message (see MapEntry), hold all the varint.
  uint64_t word = load<uint64_t>(feature.data() + length - 4) >> unused_bits;
  const bool well_formed =
      static_cast<int>(load<uint32_t>(feature.data()) == 0x000A021A + length * 0x01000100) &
      static_cast<int>((word & 0x8080808080808080) == 0x0080808080808080U >> unused_bits);
  word = (word & 0x007F007F007F007F) | (word & 0x7F007F007F007F00) >> 1;
  word = (word & 0x00003FFF00003FFF) | (word & 0x3FFF00003FFF0000) >> 2;
  value = static_cast<int64_t>((word & 0x0FFFFFFF) | (word & 0x0FFFFFFF00000000) >> 4);
  return well_formed;
}

template <typename T>
constexpr std::string_view kZeroFeature =
    std::is_same_v<T, float>
        ? std::string_view("\x12\x06\x0A\x04\0\0\0\0", 8)
        : std::string_view("....\x1A\x03\x0A\x01\0", 9).substr(kReadableBefore);

// The steps of a list of floats are as a rule encoded alike. Once one has been checked, the others
// need only have its size and its first bytes.
class FloatStep {
 public:
  void learn(std::string_view message, size_t value_bytes) {
    const size_t header = message.size() - value_bytes;
    if (message.size() < 8 || header > 8 || header < 4) return;
    std::string_view rest = message;
    std::string_view list = take_field(rest).bytes;
    if (!rest.empty() || list.empty() || message[0] != 0x12 || list[0] != 0x0A) return;
    if (take_field(list).bytes.size() != value_bytes || !list.empty()) return;
    size_ = message.size();
    mask_ = ~uint64_t{0} >> (64 - 8 * header);
    header_ = load<uint64_t>(message.data()) & mask_;
  }

  bool matches(std::string_view message) const {
    return message.size() == size_ && (load<uint64_t>(message.data()) & mask_) == header_;
  }

 private:
  size_t size_ = SIZE_MAX;
  uint64_t mask_ = 0;
  uint64_t header_ = 0;
};

}  // namespace

FeatureReader::FeatureReader(const FeatureSpec& spec, std::span<const std::string_view> records,
                             Arena& arena)
    : spec_(spec),
      records_(records),
      arena_(arena),
      piece_items_(spec.shape.size()),
      piece_bytes_(piece_items_ * item_size(dtype_of(spec.kind))) {
  const auto rows = static_cast<int64_t>(records.size());
  if (spec.form != Form::kFixed) {
    parsed_.lengths = Column::allocate(DType::kInt64, rows, {});
    payloads_.reserve(rows);
    pieces_.reserve(rows);
  } else if (spec.wanted) {
    set_values(Column::allocate(dtype_of(spec.kind), rows, spec.shape));
  }
}

void FeatureReader::set_values(Column values) {
  const int64_t last = values.rows() - 1;
  if (last >= 0) values_end_ = values.data(last) + values.row_bytes(last);
  parsed_.values = std::move(values);
}

void FeatureReader::read(int64_t first, std::span<const std::string_view> messages) {
  try {
    const bool scalars = spec_.form == Form::kFixed && piece_items_ == 1;
    if (scalars && spec_.kind == Kind::kInt64) return read_scalars<int64_t>(first, messages);
    if (scalars && spec_.kind == Kind::kFloat) return read_scalars<float>(first, messages);
    row_ = first;
    for (const std::string_view message : messages) {
      spec_.form == Form::kFixed ? read_fixed(message) : measure(message);
      ++row_;
    }
  } catch (Error& error) {
    error.item = row_;
    throw;
  }
}

template <typename T>
void FeatureReader::read_scalars(int64_t first, std::span<const std::string_view> messages) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  // Absent values fall at random, so they are decoded as a zero to which the default is added.
  const std::string_view stand_in = spec_.required ? std::string_view() : kZeroFeature<T>;
  const Bits default_bits = spec_.required ? 0 : load<Bits>(spec_.default_value->data());
  Bits* const to = spec_.wanted ? parsed_.values.mutable_data<Bits>(first) : nullptr;
  for (size_t index = 0; index < messages.size(); ++index) {
    const auto address = reinterpret_cast<uintptr_t>(messages[index].data());
    const uintptr_t absent = -static_cast<uintptr_t>(address == 0);
    const uintptr_t chosen = address | (reinterpret_cast<uintptr_t>(stand_in.data()) & absent);
    T value{};
    if (decode_scalar({reinterpret_cast<const char*>(chosen),
                       messages[index].size() | (stand_in.size() & absent)},
                      value)) [[likely]] {
      if (to != nullptr) to[index] = std::bit_cast<Bits>(value) | (default_bits & absent);
    } else {
      row_ = first + static_cast<int64_t>(index);
      read_fixed(messages[index]);
    }
  }
}

ValueList FeatureReader::typed_list(std::string_view feature) const {
  const ValueList list = read_list(feature, arena_);
  if (list.kind != spec_.kind && list.kind != Kind::kNone) fail_wrong_kind(spec_, list.kind);
  return list;
}

void FeatureReader::read_fixed(std::string_view message) {
  char* to = spec_.wanted ? parsed_.values.mutable_data(row_) : nullptr;
  const ValueList list = typed_list(message);
  if (list.kind == Kind::kBytes && piece_items_ == 1 && !list.payload.empty()) {
    std::string_view rest = list.payload;
    if (const Field only = take_field(rest); only.is(1) && rest.empty()) {
      if (to != nullptr) *reinterpret_cast<std::string_view*>(to) = only.bytes;
      return;
    }
  }
  if (list.kind == Kind::kNone) {
    if (spec_.required) fail_missing(spec_, records_[row_]);
    if (to != nullptr) copy_bytes(to, spec_.default_value->data(), piece_bytes_);
    return;
  }
  const int64_t count = list.count();
  if (count != piece_items_) fail_wrong_count(spec_, count);
  list.decode(to, count, values_end_);
}

void FeatureReader::measure(std::string_view message) {
  if (message.data() == nullptr && spec_.required) fail_missing(spec_, records_[row_]);
  int64_t length = 0;
  int64_t pieces = 0;
  if (spec_.form == Form::kVariable) {
    const ValueList list = typed_list(message);
    const int64_t count = list.count();
    length = piece_items_ <= 1 ? count * piece_items_ : count / piece_items_;
    if (length * piece_items_ != count) fail_wrong_count(spec_, count);
    message = list.payload;
    pieces = length;
  } else if (spec_.form == Form::kFixedSteps) {
    for_each_field(message, 1, [&length](std::string_view) { ++length; });
    // Each value takes a byte at least. This keeps empty steps from claiming a vast buffer.
    if (length * piece_items_ > static_cast<int64_t>(message.size())) {
      int64_t step = 0;
      for_each_field(message, 1,
                     [&](std::string_view bytes) { write_step(bytes, step++, nullptr); });
    }
    pieces = length;
  } else {
    for_each_field(message, 1, [&](std::string_view step) {
      ++length;
      pieces += typed_list(step).count();
    });
  }
  *parsed_.lengths.mutable_data<int64_t>(row_) = length;
  payloads_.push_back(message);
  pieces_.push_back(pieces);
}

void FeatureReader::write_step(std::string_view message, int64_t step, char* to) const {
  const ValueList list = typed_list(message);
  const int64_t count = list.count();
  if (count != piece_items_) fail_wrong_count(spec_, count, step);
  list.decode(to, count, values_end_);
}

void FeatureReader::write_variable(int64_t row, char* to, int64_t* step_lengths) {
  int64_t pieces = pieces_[row];
  if (spec_.form == Form::kVariable) {
    return ValueList{spec_.kind, payloads_[row]}.decode(to, pieces * piece_items_, values_end_);
  }
  if (spec_.form == Form::kVariableSteps) {
    int64_t steps = *parsed_.lengths.data<int64_t>(row);
    for_each_field(payloads_[row], 1, [&](std::string_view step) {
      const ValueList list = typed_list(step);
      const int64_t count = list.count();
      if (steps-- == 0 || (pieces -= count) < 0) fail_changed();
      *step_lengths = count;
      list.decode(to, count, values_end_);
      if (to != nullptr) to += *step_lengths * piece_bytes_;
      ++step_lengths;
    });
    if (steps != 0 || pieces != 0) fail_changed();
    return;
  }
  const bool integers = spec_.kind == Kind::kInt64 && piece_items_ == 1 && to != nullptr;
  FloatStep usual;
  int64_t step = 0;
  for_each_field(payloads_[row], 1, [&](std::string_view message) {
    if (step == pieces) fail_changed();
    if (usual.matches(message)) {
      if (to != nullptr)
        copy_bytes(to, message.data() + message.size() - piece_bytes_, piece_bytes_);
    } else if (!integers || !decode_scalar(message, *reinterpret_cast<int64_t*>(to))) {
      write_step(message, step, to);
      if (spec_.kind == Kind::kFloat) usual.learn(message, piece_bytes_);
    }
    if (to != nullptr) to += piece_bytes_;
    ++step;
  });
  if (step != pieces) fail_changed();
}

Column FeatureReader::allocate_values() const {
  const DType dtype = dtype_of(spec_.kind);
  if (spec_.padding) {
    const int64_t longest = pieces_.empty() ? 0 : *std::max_element(pieces_.begin(), pieces_.end());
    const Shape shape = spec_.shape.with_leading(longest);
    // What is too large is left for stack_padded to refuse.
    if (may_pad(dtype, std::ssize(pieces_), shape)) {
      return Column::allocate(dtype, std::ssize(pieces_), shape);
    }
  }
  return Column::allocate_ragged(dtype, pieces_, spec_.shape);
}

ParsedFeature FeatureReader::finish() {
  if (spec_.form == Form::kFixed) return std::move(parsed_);
  if (spec_.wanted) set_values(allocate_values());
  const bool has_steps = spec_.form == Form::kVariableSteps;
  if (has_steps) {
    parsed_.step_lengths = Column::allocate_ragged(
        DType::kInt64, {parsed_.lengths.data<int64_t>(), pieces_.size()}, {});
  }
  try {
    for (row_ = 0; row_ < std::ssize(pieces_); ++row_) {
      char* to = spec_.wanted ? parsed_.values.mutable_data(row_) : nullptr;
      write_variable(row_, to,
                     has_steps ? parsed_.step_lengths.mutable_data<int64_t>(row_) : nullptr);
      if (to == nullptr || !spec_.padding) continue;
      fill_items(to + pieces_[row_] * piece_bytes_,
                 parsed_.values.size(row_) - pieces_[row_] * piece_items_, spec_.padding->data(),
                 spec_.padding->row_bytes());
    }
  } catch (Error& error) {
    error.item = row_;
    throw;
  }
  return std::move(parsed_);
}

}  // namespace feedline
