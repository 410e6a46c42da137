#include "record/file_kind.h"

#include <algorithm>
#include <cstdint>

#include "base/bytes.h"
#include "base/error.h"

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

}  // namespace feedline
