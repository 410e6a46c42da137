#include "example/feature_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/bytes.h"
#include "example/diagnosis.h"
#include "example/scalars.h"
#include "example/steps.h"
#include "tensor/padding_limit.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

using Form = FeatureSpec::Form;

// For the tens or hundreds of bytes of a step, which a call would take longer to start on.
void copy_step(char* to, const char* from, size_t size) {
  if (size < 32 || size > 512) return copy_bytes(to, from, size);
  for (size_t at = 0; at + 32 < size; at += 32) {
    __builtin_prefetch(to + at + 1024, 1);
    __builtin_prefetch(from + at + 1024);
    std::memcpy(to + at, from + at, 32);
  }
  std::memcpy(to + size - 32, from + size - 32, 32);
}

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
    pieces_.resize(rows);
    holds_singles_ = spec.form == Form::kVariable && spec.kind != Kind::kBytes &&
                     piece_items_ == 1 && !spec.required;
  } else if (spec.wanted) {
    set_values(Column::allocate(dtype_of(spec.kind), rows, spec.shape));
  }
  if (spec.form == Form::kFixed && piece_items_ == 1) {
    scalars_ = {spec.kind, spec.wanted ? parsed_.values.mutable_data() : nullptr,
                spec.required ? nullptr : spec.default_value->data()};
  }
}

void FeatureReader::set_values(Column values) {
  const int64_t last = values.rows() - 1;
  if (last >= 0) values_end_ = values.data(last) + values.row_bytes(last);
  parsed_.values = std::move(values);
}

void FeatureReader::read(int64_t first, std::span<const std::string_view> messages) {
  try {
    if (scalars_.kind == Kind::kInt64) return read_scalars<int64_t>(first, messages);
    if (scalars_.kind == Kind::kFloat) return read_scalars<float>(first, messages);
    if (scalars_.kind == Kind::kBytes) return read_scalars<std::string_view>(first, messages);
    if (holds_singles_) return read_singles(first, messages);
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
  std::array<T, kLongestTile> unwanted;
  T* const to =
      scalars_.to == nullptr ? unwanted.data() : reinterpret_cast<T*>(scalars_.to) + first;
  const T* const fallback = reinterpret_cast<const T*>(scalars_.fallback);
  // A spec may have more columns than the processor's own prefetcher can follow.
  for (size_t at = 0; at < sizeof(T) * kLongestTile; at += 64) {
    __builtin_prefetch(reinterpret_cast<char*>(to + kLongestTile) + at, 1);
  }
  for (size_t done = 0; done < messages.size(); ++done) {
    done += decode_scalars(messages.subspan(done), fallback, to + done);
    if (done == messages.size()) return;
    row_ = first + static_cast<int64_t>(done);
    read_fixed(messages[done]);
  }
}

// Lists are often of one number or of none. While they are, each is decoded when it is measured.
void FeatureReader::read_singles(int64_t first, std::span<const std::string_view> messages) {
  const auto decode = [&]<typename T>(T zero) {
    return decode_scalars(messages, &zero, singles_.mutable_data<T>(first));
  };
  if (first == 0) singles_ = Column::allocate(dtype_of(spec_.kind), std::ssize(records_), {});
  if ((spec_.kind == Kind::kFloat ? decode(0.0F) : decode(int64_t{0})) < messages.size()) {
    holds_singles_ = false;
    return read(first, messages);
  }
  auto* lengths = parsed_.lengths.mutable_data<int64_t>(first);
  for (const std::string_view message : messages) *lengths++ = message.empty() ? 0 : 1;
  single_rows_ += std::ssize(messages);
}

ValueList FeatureReader::typed_list(std::string_view feature) const {
  const ValueList list = read_list(feature, arena_);
  if (list.kind != spec_.kind && list.kind != Kind::kNone) fail_wrong_kind(spec_, list.kind);
  return list;
}

void FeatureReader::read_fixed(std::string_view message) {
  char* to = spec_.wanted ? parsed_.values.mutable_data(row_) : nullptr;
  const ValueList list = typed_list(message);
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
  if (payloads_.empty()) payloads_.resize(records_.size());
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
    length = count_steps(message);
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
  payloads_[row_] = message;
  pieces_[row_] = pieces;
}

std::string_view FeatureReader::write_step(std::string_view message, int64_t step, char* to) const {
  const ValueList list = typed_list(message);
  const int64_t count = list.count();
  if (count != piece_items_) fail_wrong_count(spec_, count, step);
  list.decode(to, count, values_end_);
  return list.payload;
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
  write_fixed_steps(payloads_[row], pieces, to);
}

int64_t FeatureReader::write_steps_like(std::string_view step, std::string_view payload,
                                        std::string_view& list, int64_t most, char* to) const {
  if (payload.empty() || payload.data() + payload.size() != step.data() + step.size()) return 0;
  const size_t size = payload.size();
  const StepPattern pattern(step, step.size() - size);
  if (spec_.kind == Kind::kFloat) {
    return pattern.take_run(list, most, [&to, size](const char* end) {
      if (to != nullptr) copy_step(std::exchange(to, to + size), end - size, size);
      return true;
    });
  }
  // Integers that take a byte each.
  if (spec_.kind != Kind::kInt64 || std::ssize(payload) != piece_items_ || to == nullptr) return 0;
  if (size == 1) {
    return pattern.take_run(list, most,
                            [values = reinterpret_cast<int64_t*>(to)](const char* end) mutable {
                              return (*values++ = static_cast<uint8_t>(end[-1])) < 0x80;
                            });
  }
  return pattern.take_run(list, most,
                          [values = reinterpret_cast<int64_t*>(to), size](const char* end) mutable {
                            uint8_t all = 0;
                            for (const char* at = end - size; at < end; ++at) {
                              const auto byte = static_cast<uint8_t>(*at);
                              all |= byte;
                              *values++ = byte;
                            }
                            return all < 0x80;
                          });
}

void FeatureReader::write_fixed_steps(std::string_view list, int64_t steps, char* to) const {
  const bool integers = spec_.kind == Kind::kInt64 && piece_items_ == 1 && to != nullptr;
  const auto place = [&](int64_t step) { return to == nullptr ? to : to + step * piece_bytes_; };
  int64_t step = 0;
  while (!list.empty()) {
    std::string_view whole;
    const Field field = take_whole_field(list, whole);
    if (!field.is(1)) continue;
    if (step == steps) fail_changed();
    if (step == 0) {
      const std::string_view payload = write_step(field.bytes, step++, to);
      step += write_steps_like(whole, payload, list, steps - step, place(step));
      continue;
    }
    if (!integers || !decode_scalar(field.bytes, *reinterpret_cast<int64_t*>(place(step)))) {
      write_step(field.bytes, step, place(step));
    }
    ++step;
  }
  if (step != steps) fail_changed();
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
  if (single_rows_ > 0) std::copy_n(parsed_.lengths.data<int64_t>(), single_rows_, pieces_.begin());
  if (spec_.wanted) set_values(allocate_values());
  const bool has_steps = spec_.form == Form::kVariableSteps;
  if (has_steps) {
    parsed_.step_lengths = Column::allocate_ragged(
        DType::kInt64, {parsed_.lengths.data<int64_t>(), pieces_.size()}, {});
  }
  try {
    for (row_ = 0; row_ < std::ssize(pieces_); ++row_) {
      char* to = spec_.wanted ? parsed_.values.mutable_data(row_) : nullptr;
      if (row_ >= single_rows_) {
        write_variable(row_, to,
                       has_steps ? parsed_.step_lengths.mutable_data<int64_t>(row_) : nullptr);
      } else if (to != nullptr && pieces_[row_] > 0) {
        copy_bytes(to, singles_.data(row_), piece_bytes_);
      }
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
