// Bytes that are wrapped in base64, or compressed.
#include <algorithm>

#include "base/limits.h"
#include "ops/strings/items.h"
#include "record/compression.h"

namespace feedline {
namespace {

constexpr std::string_view kDigits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
constexpr auto kDigitValues = [] {
  std::array<int8_t, 256> values{};
  values.fill(-1);
  for (int8_t value = 0; value < 64; ++value) values[static_cast<uint8_t>(kDigits[value])] = value;
  return values;
}();

void encode_base64(std::string_view bytes, bool pad, StringWriter& out) {
  char* to = out.reserve((bytes.size() + 2) / 3 * 4);
  const auto put_group = [&to](const char* from, size_t size) {
    const uint32_t bits = __builtin_bswap32(load_short(from, size));
    for (int shift = 26; shift >= 8; shift -= 6) *to++ = kDigits[bits >> shift & 63];
  };
  for (; bytes.size() >= 3; bytes.remove_prefix(3)) put_group(bytes.data(), 3);
  const size_t missing = (3 - bytes.size()) % 3;
  if (missing > 0) put_group(bytes.data(), bytes.size());
  out.advance(to - missing);
  if (pad) out.append(missing, '=');
}

void decode_base64(std::string_view text, StringWriter& out) {
  if (text.size() % 4 == 0 && text.ends_with('=')) text.remove_suffix(text.ends_with("==") ? 2 : 1);
  const auto value_of = [](char digit) -> int32_t {
    return kDigitValues[static_cast<uint8_t>(digit)];
  };
  char* const start = out.reserve((text.size() + 3) / 4 * 3);
  char* to = start;
  int32_t all = 0;  // Negative after a bad digit.
  const auto put_group = [&](const char* from, size_t size) {
    int32_t bits = 0;
    for (size_t at = 0; at < size; ++at) bits |= value_of(from[at]) << (18 - 6 * at);
    all |= bits;
    for (int shift = 16; shift >= 0; shift -= 8) *to++ = static_cast<char>(bits >> shift);
  };
  size_t at = 0;
  for (; at + 4 <= text.size(); at += 4) put_group(&text[at], 4);
  if (at < text.size()) put_group(&text[at], text.size() - at);
  for (at = 0; all < 0 && at < text.size(); ++at) {
    if (value_of(text[at]) >= 0) continue;
    invalid(
        quote(text.substr(at, 1)), " at byte ", at, " is not web-safe base64.",
        text[at] == '+' || text[at] == '/' ? " Replace '+' with '-' and '/' with '_' first." : "");
  }
  if (text.size() % 4 == 1) invalid("No base64 text has a length of ", text.size(), ".");
  out.advance(start + text.size() * 3 / 4);
}

Columns encode(const Call& call, const Attr& attrs) {
  const bool pad = attrs["pad"].flag();
  return {make_strings(call[0], [pad](std::string_view bytes, StringWriter& out) {
    encode_base64(bytes, pad, out);
  })};
}

Columns decode(const Call& call) { return {make_strings(call[0], decode_base64)}; }

// Its chunks own nothing.
class ViewSource final : public ByteSource {
 public:
  explicit ViewSource(std::string_view bytes) : chunk_{bytes, nullptr} {}
  const Chunk& peek(size_t /*need*/) override { return chunk_; }
  void consume(size_t count) override { chunk_.bytes.remove_prefix(count); }

 private:
  Chunk chunk_;
};

Kernel make_inflate(const Attr& attrs) {
  const Compression compression = compression_named(attrs["compression"].text());
  return [compression](const Call& call) -> Columns {
    return {make_strings(call[0], [compression](std::string_view bytes, StringWriter& out) {
      try {
        const auto source = inflated(std::make_unique<ViewSource>(bytes), compression);
        const std::string_view content = source->peek(max_record_size.get() + 1).bytes;
        if (content.size() > max_record_size.get()) {
          fail_damaged("It has ", content.size(), " bytes or more", max_record_size.advice());
        }
        out += content;
      } catch (Error& error) {
        error.message = "decode_compressed cannot inflate a string. " + error.message;
        throw;
      }
    })};
  };
}

const Registration kEncode("encode_base64", with_attrs(encode), {Layout::kAny});
const Registration kDecode("decode_base64", stateless(decode), {Layout::kAny});
const Registration kInflate("decode_compressed", make_inflate, {Layout::kAny}, kHeavy);

}  // namespace
}  // namespace feedline
