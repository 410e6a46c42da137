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

std::string_view encode_base64(std::string_view bytes, bool pad, Arena& arena) {
  const size_t size = pad ? (bytes.size() + 2) / 3 * 4 : (bytes.size() * 4 + 2) / 3;
  char* const start = arena.allocate(size);
  char* to = start;
  uint32_t bits = 0;
  int held = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<uint8_t>(byte);
    for (held += 8; held >= 6; held -= 6) *to++ = kDigits[bits >> (held - 6) & 63];
  }
  if (held > 0) *to++ = kDigits[bits << (6 - held) & 63];
  std::fill(to, start + size, '=');
  return {start, size};
}

std::string_view decode_base64(std::string_view text, Arena& arena) {
  if (text.size() % 4 == 0 && text.ends_with('=')) text.remove_suffix(text.ends_with("==") ? 2 : 1);
  const size_t size = text.size() * 3 / 4;
  char* const start = arena.allocate(size);
  char* to = start;
  uint32_t bits = 0;
  int held = 0;
  for (const char& digit : text) {
    const int8_t value = kDigitValues[static_cast<uint8_t>(digit)];
    if (value < 0) {
      invalid(quote({&digit, 1}), " at byte ", &digit - text.data(), " is not web-safe base64.",
              digit == '+' || digit == '/' ? " Replace '+' with '-' and '/' with '_' first." : "");
    }
    bits = bits << 6 | value;
    held += 6;
    if (held >= 8) *to++ = static_cast<char>(bits >> (held -= 8));
  }
  if (text.size() % 4 == 1) invalid("No base64 text has a length of ", text.size(), ".");
  return {start, size};
}

Columns encode(const Call& call, const Attr& attrs) {
  const bool pad = attrs["pad"].flag();
  return {make_strings(call[0], [pad](std::string_view bytes, Arena& arena) {
    return encode_base64(bytes, pad, arena);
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
    return {make_strings(call[0], [compression](std::string_view bytes, Arena& arena) {
      try {
        const auto source = inflated(std::make_unique<ViewSource>(bytes), compression);
        const std::string_view content = source->peek(max_record_size.get() + 1).bytes;
        if (content.size() > max_record_size.get()) {
          fail_damaged("It has ", content.size(), " bytes or more", max_record_size.advice());
        }
        return arena.copy(content);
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
