#include "record/file_kind.h"

#include <algorithm>
#include <cstdint>

#include "base/bytes.h"
#include "base/error.h"
#include "base/utf8.h"
#include "record/compression.h"
#include "record/frame.h"

namespace feedline {
namespace {

using std::string_view_literals::operator""sv;

struct Signature {
  size_t offset;
  std::string_view magic;
  std::string_view kind;
};

constexpr Signature kSignatures[] = {
    {0, "version https://git-lfs", "a Git LFS pointer; fetch the real file with `git lfs pull`"},
    {0, "\x28\xB5\x2F\xFD", "Zstandard-compressed data; decompress it first"},
    {0, "BZh", "bzip2-compressed data; decompress it first"},
    {0, "\xFD\x37zXZ", "xz-compressed data; decompress it first"},
    {0, "\x04\x22\x4D\x18", "LZ4-compressed data; decompress it first"},
    {4, "sNaPpY", "Snappy-compressed data; decompress it first"},
    {0, "PK\x03\x04", "a ZIP archive; unpack it first"},
    {257, "ustar", "a tar archive; unpack it first"},
    {0, "\x89PNG", "a PNG image"},
    {0, "\xFF\xD8\xFF", "a JPEG image"},
    {0, "GIF8", "a GIF image"},
    {0, "%PDF", "a PDF document"},
    {0, "PAR1", "a Parquet file"},
    {0, "ARROW1", "an Arrow file"},
    {0, "Obj\x01", "an Avro file"},
    {0, "\x89HDF", "an HDF5 file"},
    {0, "\x93NUMPY", "a NumPy array file"},
    {0, "SQLite format", "an SQLite database"},
    {0, "\x83\xAF\x70\xD1\x0D\x88\x4A\x3F", "a Riegeli or ArrayRecord file"},
    {0, "\xFF\xFE", "UTF-16 or UTF-32 text"},
    {0, "\xFE\xFF", "UTF-16 or UTF-32 text"},
};

bool is_text(std::string_view head) {
  return std::all_of(head.begin(), head.end(), [](char character) {
    const auto byte = static_cast<uint8_t>(character);
    return (byte >= 0x20 && byte < 0xF8) || byte == '\n' || byte == '\r' || byte == '\t';
  });
}

// Hadoop gives no signature: the sizes of a block and of its first compressed chunk, big-endian,
// and then that chunk, which starts with its own full size and a literal.
bool is_hadoop_snappy(std::string_view head) {
  constexpr size_t kSizes = 8;
  if (head.size() < kSizes + 5) return false;
  const uint64_t block = __builtin_bswap32(load<uint32_t>(head.data()));
  const uint64_t chunk = __builtin_bswap32(load<uint32_t>(head.data() + 4));
  uint64_t full = 0;
  size_t at = kSizes;
  for (int shift = 0; shift < 28; shift += 7) {
    full |= static_cast<uint64_t>(head[at] & 0x7F) << shift;
    if ((head[at++] & 0x80) == 0) break;
  }
  const bool sized = full == block || (full < block && full >= 4096 && block < (1U << 31));
  return sized && chunk > full / 32 && chunk <= 32 + full + full / 6 && (head[at] & 3) == 0;
}

std::string_view format_of(std::string_view head) {
  for (const Signature& signature : kSignatures) {
    if (head.size() > signature.offset &&
        head.substr(signature.offset).starts_with(signature.magic)) {
      return signature.kind;
    }
  }
  return is_hadoop_snappy(head) ? "data compressed with Hadoop's Snappy codec; have Spark write "
                                  "it again with gzip, zstd or no codec"
                                : "";
}

bool is_control(int64_t code) { return code >= 0 && code < ' ' && (code < '\t' || code > '\r'); }

// Whether control characters and malformed UTF-8 are too common to be accidents.
bool is_garbled(std::string_view head) {
  size_t odd = 0;
  for (std::string_view rest = head; !rest.empty();) {
    const int32_t code = take_character(rest);
    if (code == kMalformed || is_control(code)) ++odd;
  }
  return odd * 8 > head.size();
}

}  // namespace

bool has_known_format(std::string_view head) { return !format_of(head).empty(); }

std::string describe_file_kind(std::string_view head) {
  head = head.substr(0, 512);
  if (has_known_format(head)) return std::string(format_of(head));
  if (head.starts_with("\0\0\0\0\0\0\0\0\0\0\0\0"sv))
    return "zeros, as an unfinished copy leaves them";
  if (head.size() < 2 || !is_text(head)) return "";
  const char* kind = head[0] == '{' || head[0] == '[' ? "JSON text"
                     : head[0] == '<'                 ? "HTML or XML text"
                                                      : "text";
  return join_text(kind, " that starts with ", quote(head.substr(0, 40)));
}

void check_text(std::string_view head) {
  head = head.substr(0, kTextCheckBytes);
  const bool garbled = is_garbled(head);
  const Compression compression = compression_of(head);
  // Ordinary words can pass for a zlib header.
  const bool zlib = compression == Compression::kZlib && head[0] == 'x' && garbled;
  if (compression == Compression::kGzip || compression == Compression::kZstd || zlib) {
    const std::string_view name = name_of(compression);
    invalid("The file holds ", name, "-compressed data, not text. Pass compression_type='", name,
            "'. If you did, it was compressed twice.");
  }
  if (garbled && head.size() >= kHeaderSize && is_valid_header(head.data())) {
    invalid("This is a TFRecord file, not text. Read it with TFRecordDataset.");
  }
  const std::string_view start = head.substr(0, 512);
  const bool has_controls =
      std::ranges::any_of(start, [](uint8_t byte) { return is_control(byte); });
  const bool has_wide_mark = head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF");
  if ((has_controls && !has_wide_mark) || head.starts_with("version https://git-lfs")) {
    const std::string kind = describe_file_kind(head);
    if (!kind.empty()) invalid("This is not a text file: it looks like ", kind, ".");
  }
  // Lines are cut at single bytes, which no wide encoding allows, so it does not matter which it
  // is.
  if (has_wide_mark || (garbled && std::ranges::count(head, '\0') > 1)) {
    invalid("The file is UTF-16, UTF-32 or binary. Save it as UTF-8, or convert it with iconv.");
  }
}

}  // namespace feedline
