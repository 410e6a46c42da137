// Reads TensorProto messages. A shape is checked against the values before anything is allocated.
#include <algorithm>

#include "base/bytes.h"
#include "ops/strings/items.h"
#include "ops/strings/tensor_proto.h"

namespace feedline::tensor_proto {
namespace {

// A list that is shorter than its shape stands for repeats of its last value. A few damaged bytes
// could ask for any amount of memory that way.
constexpr size_t kMostFilledBytes = size_t{64} << 20;

[[noreturn]] void refuse_message() {
  invalid("parse_tensor was given bytes that are not a serialised tensor. Were they made by ",
          "serialize_tensor? For an array's plain bytes, use decode_raw.");
}

Field next_field(std::string_view& message) {
  try {
    return take_field(message);
  } catch (const Error&) {
    refuse_message();
  }
}

uint64_t take_number(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 70 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes[0]);
    bytes.remove_prefix(1);
    value |= static_cast<uint64_t>(byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
  refuse_message();
}

uint64_t number_in(Field field) { return take_number(field.bytes); }

void read_shape(std::string_view message, Shape& shape) {
  while (!message.empty()) {
    Field field = next_field(message);
    if (field.is(kUnknownRank, WireType::kVarint) && number_in(field) != 0) {
      invalid("The serialised tensor's rank is unknown.");
    }
    if (!field.is(kDimension)) continue;
    int64_t size = 0;
    while (!field.bytes.empty()) {
      const Field inner = next_field(field.bytes);
      if (inner.is(kSize, WireType::kVarint)) size = static_cast<int64_t>(number_in(inner));
    }
    shape.push_back(size);
  }
}

// One row's items, as they are laid out in a column: in the message, or else in `Parser::listed_`.
struct Items {
  const char* content;
  size_t start;
  size_t bytes;
};

// Reads the messages of one block.
class Parser {
 public:
  explicit Parser(const Encoding& encoding)
      : encoding_(encoding), width_(item_size(encoding.dtype)) {}

  void read(std::string_view message) {
    Shape& shape = shapes_.emplace_back();
    const size_t start = listed_.size();
    uint64_t code = 0;
    std::string_view content;
    while (!message.empty()) {
      const Field field = next_field(message);
      if (field.is(kDType, WireType::kVarint)) code = number_in(field);
      if (field.is(kShape)) read_shape(field.bytes, shape);
      if (field.is(kContent)) content = field.bytes;
      if (field.is(encoding_.list) || field.is(encoding_.list, encoding_.list_type)) {
        read_list(field.bytes);
      }
    }
    if (code != encoding_.code) refuse_dtype(code);
    const size_t bytes = shape.size() * width_;
    if (!content.empty() && bytes > 0) {
      if (encoding_.dtype != DType::kString) return accept_content(content, shape);
      listed_.resize(start);
      read_string_content(content, shape.size());
    }
    const size_t present = std::min(bytes, (listed_.size() - start) / width_ * width_);
    if (bytes - present > kMostFilledBytes) {
      invalid("The serialised tensor has the shape ", shape, ", but only ", present / width_,
              " values. At most ", kMostFilledBytes >> 20, " MiB are filled in by repetition.");
    }
    items_.push_back({nullptr, start, present});
  }

  Column finish() const {
    Column result = Column::allocate(encoding_.dtype, shapes_);
    for (int64_t row = 0; row < result.rows(); ++row) {
      const Items& items = items_[row];
      char* to = result.mutable_data(row);
      const size_t bytes = result.row_bytes(row);
      copy_bytes(to, items.content != nullptr ? items.content : &listed_[items.start], items.bytes);
      if (items.bytes == 0) {
        std::fill_n(to, bytes, 0);
        continue;
      }
      for (size_t at = items.bytes; at < bytes; at += width_) {
        copy_bytes(to + at, to + at - width_, width_);
      }
    }
    return result;
  }

 private:
  [[noreturn]] void refuse_dtype(uint64_t code) const {
    for (const Encoding& other : kEncodings) {
      if (other.code != code) continue;
      invalid("The serialised tensor holds ", other.dtype, ", but out_type is ", encoding_.dtype,
              ". Parse it as ", other.dtype, ", and then cast it.");
    }
    refuse_message();
  }

  void accept_content(std::string_view content, const Shape& shape) {
    if (content.size() != shape.size() * width_) {
      invalid("The serialised tensor has ", content.size(), " bytes of values, but ",
              encoding_.dtype, " of shape ", shape, " takes ", shape.size() * width_, ".");
    }
    if (encoding_.dtype == DType::kBool &&
        std::any_of(content.begin(), content.end(), [](uint8_t byte) { return byte > 1; })) {
      invalid("The serialised tensor holds a bool that is neither 0 nor 1.");
    }
    items_.push_back({content.data(), 0, content.size()});
  }

  template <typename T>
  void list(T value) {
    listed_.append(reinterpret_cast<const char*>(&value), width_);
  }

  // One string, one number, or packed numbers.
  void read_list(std::string_view bytes) {
    if (encoding_.list_type == WireType::kBytes) return list(bytes);
    if (encoding_.list_type != WireType::kVarint) {
      if (bytes.size() % (encoding_.list_type == WireType::kFixed32 ? 4 : 8) != 0) refuse_message();
      listed_ += bytes;
      return;
    }
    while (!bytes.empty()) {
      const uint64_t number = take_number(bytes);
      list(encoding_.dtype == DType::kBool ? std::min<uint64_t>(number, 1) : number);
    }
  }

  // All the lengths, and then all the bytes.
  void read_string_content(std::string_view content, int64_t count) {
    std::string_view text = content;
    for (int64_t index = 0; index < count; ++index) take_number(text);
    for (int64_t index = 0; index < count; ++index) {
      const uint64_t length = take_number(content);
      if (length > text.size()) refuse_message();
      list(text.substr(0, length));
      text.remove_prefix(length);
    }
    if (!text.empty()) refuse_message();
  }

  Encoding encoding_;
  size_t width_;
  std::vector<Shape> shapes_;
  std::vector<Items> items_;
  std::string listed_;
};

Kernel make_parse(const Attr& attrs) {
  return [encoding = encoding_of(attrs["dtype"].dtype())](const Call& call) -> Columns {
    Parser parser(encoding);
    for (int64_t row = 0; row < call.rows; ++row) {
      parser.read(scalar_string(call[0], row, "serialized"));
    }
    return {parser.finish()};
  };
}

const Registration kParse("parse_tensor", make_parse, {Layout::kAny});

}  // namespace
}  // namespace feedline::tensor_proto
