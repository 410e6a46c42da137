#include "ops/strings/unicode.h"

#include "ops/strings/items.h"
#include "ops/strings/lists.h"

namespace feedline {
namespace {

constexpr int64_t kFirstLead = 0xD800;
constexpr int64_t kFirstTrail = 0xDC00;
constexpr int64_t kFirstPaired = 0x10000;
constexpr int64_t kMarkCode = 0xFEFF;

bool is_character(int64_t code) { return code >= 0 && code <= 0x10FFFF && code >> 11 != 0x1B; }
bool is_lead(int64_t unit) { return unit >> 10 == kFirstLead >> 10; }
bool is_trail(int64_t unit) { return unit >> 10 == kFirstTrail >> 10; }

// The first code unit of `text`, or kMalformed if it is too short for one.
int64_t first_unit(std::string_view text, size_t size, bool big_endian) {
  if (text.size() < size) return kMalformed;
  int64_t unit = 0;
  for (size_t at = 0; at < size; ++at) {
    unit = unit << 8 | static_cast<uint8_t>(text[big_endian ? at : size - 1 - at]);
  }
  return unit;
}

// Takes Lists of int32 code points.
Columns encode_text(const Call& call, const Attr& attrs) {
  const TextEncoder encoder(attrs);
  const BadCharacters bad(attrs);
  std::vector<Lists> rows;
  std::vector<Shape> shapes;
  for (int64_t row = 0; row < call.rows; ++row) {
    shapes.push_back(rows.emplace_back(call.inputs, row).shape());
  }
  Column result = Column::allocate(DType::kString, shapes);
  StringWriter text;
  const auto encoded = [&](std::span<const int32_t> codes) {
    text.reserve(codes.size());
    for (const int32_t code : codes) {
      if (is_character(code)) {
        encoder.append(text, code);
      } else if (bad.are_refused) {
        invalid("The number ", code, " is not the code point of a character.");
      } else if (!bad.are_dropped) {
        encoder.append(text, bad.replacement);
      }
    }
    return text.finish();
  };
  for (int64_t row = 0; row < call.rows; ++row) {
    for (int64_t list = 0; list < rows[row].count(); ++list) {
      result.mutable_data<std::string_view>(row)[list] = encoded(rows[row].at<int32_t>(list));
    }
  }
  result.set_referents(text.release());
  return {result};
}

Columns transcode(const Call& call, const Attr& attrs) {
  const TextDecoder decoder(attrs);
  const TextEncoder encoder(attrs);
  return {make_strings(call[0], [&](std::string_view input, StringWriter& text) {
    text.reserve(input.size());
    decoder.decode(input, [&](int32_t code, int64_t /*offset*/) { encoder.append(text, code); });
  })};
}

const Registration kEncodeText("unicode_encode", with_attrs(encode_text), {Layout::kAny});
const Registration kTranscode("unicode_transcode", with_attrs(transcode), {Layout::kAny});

}  // namespace

BadCharacters::BadCharacters(const Attr& attrs)
    : are_refused(attrs["errors"].text() == "strict"),
      are_dropped(attrs["errors"].text() == "ignore"),
      replacement(static_cast<int32_t>(attrs["replacement"].integer())) {}

TextDecoder::TextDecoder(const Attr& attrs)
    : name_(attrs["input"].text()),
      unit_(name_.starts_with("UTF-16") ? 2 : (name_.starts_with("UTF-32") ? 4 : 1)),
      big_endian_(name_.ends_with("BE")),
      reads_mark_(name_ == "UTF-16" || name_ == "UTF-32"),
      table_(attrs["table"].is_none() ? std::vector<int64_t>() : attrs["table"].integers()),
      is_utf8_(name_ == "UTF-8"),
      replaces_controls_(attrs["replace_controls"].flag()),
      bad_(attrs) {}

bool TextDecoder::take_mark_of_little_endian(std::string_view& text) const {
  const bool little_endian = first_unit(text, unit_, false) == kMarkCode;
  if (little_endian || first_unit(text, unit_, true) == kMarkCode) text.remove_prefix(unit_);
  return little_endian;
}

int32_t TextDecoder::take_other(std::string_view& text, bool big_endian) const {
  int64_t code = first_unit(text, unit_, big_endian);
  text.remove_prefix(std::min(unit_, text.size()));
  if (unit_ == 1) return static_cast<int32_t>(table_.at(code));
  if (unit_ == 2 && is_lead(code)) {
    const int64_t trail = first_unit(text, unit_, big_endian);
    if (trail == kMalformed) text = {};  // The text ends within this character.
    if (!is_trail(trail)) return kMalformed;
    text.remove_prefix(unit_);
    code = kFirstPaired + ((code - kFirstLead) << 10) + (trail - kFirstTrail);
  }
  return is_character(code) ? static_cast<int32_t>(code) : kMalformed;
}

void TextEncoder::append_wide(StringWriter& text, int32_t code) const {
  const auto put = [&](int64_t unit) {
    for (int64_t at = unit_ - 1; at >= 0; --at) text += static_cast<char>(unit >> (8 * at));
  };
  if (unit_ == 4 || code < kFirstPaired) return put(code);
  put(kFirstLead + ((code - kFirstPaired) >> 10));
  put(kFirstTrail + (code & 0x3FF));
}

}  // namespace feedline
