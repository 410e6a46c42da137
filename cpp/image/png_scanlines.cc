#include "image/png_scanlines.h"

#include <png.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "image/png_filters.h"
#include "record/inflater.h"

namespace feedline::image {
namespace {

constexpr size_t kChunkFrame = 12;  // The length, the type and the checksum.
constexpr size_t kLargestDeflateRatio = 1032;
constexpr size_t kLargestStoredBlock = 65535;

// Takes the chunk at the start of `rest`, if it is whole and intact, and gives its type and body.
std::optional<std::string_view> take_chunk(std::string_view& rest) {
  if (rest.size() < kChunkFrame) return std::nullopt;
  const auto* start = reinterpret_cast<const uint8_t*>(rest.data());
  const size_t size = png_get_uint_32(start);
  if (size > std::min<size_t>(rest.size() - kChunkFrame, PNG_UINT_31_MAX)) return std::nullopt;
  if (gzip_crc(start + 4, 4 + size) != png_get_uint_32(start + 8 + size)) return std::nullopt;
  const std::string_view chunk = rest.substr(4, 4 + size);
  rest.remove_prefix(kChunkFrame + size);
  return chunk;
}

bool is_ancillary(std::string_view chunk) {
  const auto is_lower = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  const auto is_letter = [&](char letter) { return is_lower(static_cast<char>(letter | 0x20)); };
  return is_lower(chunk[0]) && std::all_of(chunk.begin(), chunk.begin() + 4, is_letter);
}

// Joins the bodies of the IDAT chunks in `to`. Gives none unless a proper end follows them.
std::string_view join_data_chunks(std::string_view rest, char* to) {
  size_t size = 0;
  std::optional<std::string_view> chunk = take_chunk(rest);
  for (; chunk && chunk->starts_with("IDAT"); chunk = take_chunk(rest)) {
    size += chunk->copy(to + size, chunk->size(), 4);
  }
  while (chunk && is_ancillary(*chunk)) chunk = take_chunk(rest);
  return {to, chunk == "IEND" ? size : 0};
}

// `to` has room for a byte more, which a stream that is too long would fill.
bool inflates_to_exactly(std::string_view stream, char* to, size_t size) {
  const auto inflater = std::make_unique<Inflater>(Compression::kZlib);
  for (size_t done = 0; done <= size;) {
    const InflateStep step = inflater->step(stream, to + done, size + 1 - done);
    done += step.produced;
    if (step.damaged || step.ended) return !step.damaged && done == size;
    if (step.consumed == 0 && step.produced == 0) break;
    stream.remove_prefix(step.consumed);
  }
  return false;
}

// Leaves the checksum blank, and returns the end.
char* write_chunk(char* to, std::string_view start, std::string_view rest = {}) {
  png_save_uint_32(reinterpret_cast<png_bytep>(to), start.size() - 4 + rest.size());
  to = std::copy(start.begin(), start.end(), to + 4);
  return std::fill_n(std::copy(rest.begin(), rest.end(), to), 4, 0);
}

}  // namespace

PngScanlines::PngScanlines(const PngLayout& layout)
    : layout_(layout),
      filtered_(allocate_buffer(layout.height * (1 + layout.row_bytes) + kPngRowSlack)),
      lines_(allocate_buffer(2 * (layout.row_bytes + kPngRowSlack))),
      line_(lines_.data),
      above_(line_ + layout.row_bytes + kPngRowSlack) {
  std::memset(lines_.data, 0, 2 * (layout.row_bytes + kPngRowSlack));
}

std::optional<PngScanlines> PngScanlines::inflate(std::string_view file, const PngLayout& layout) {
  const Buffer joined = allocate_buffer(file.size());
  const std::string_view stream = join_data_chunks(file.substr(layout.header_bytes), joined.data);
  const size_t stride = 1 + layout.row_bytes;
  if (layout.height > stream.size() * kLargestDeflateRatio / stride) return std::nullopt;

  PngScanlines scanlines(layout);
  char* rows = scanlines.filtered_.data;
  if (!inflates_to_exactly(stream, rows, layout.height * stride)) return std::nullopt;
  for (size_t y = 0; y < layout.height; ++y) {
    if (static_cast<PngFilter>(rows[y * stride]) > PngFilter::kPaeth) return std::nullopt;
  }
  return scanlines;
}

const char* PngScanlines::row(size_t y, size_t bytes) {
  for (; next_row_ <= y; ++next_row_) {
    std::swap(line_, above_);
    const char* stored = filtered_.data + next_row_ * (1 + layout_.row_bytes);
    undo_png_filter(static_cast<PngFilter>(*stored), stored + 1, above_, bytes, layout_.pixel_bytes,
                    line_);
  }
  return line_;
}

PngScanlines::File PngScanlines::plain_copy(std::string_view file) {
  using namespace std::string_view_literals;
  const size_t stride = 1 + layout_.row_bytes;
  for (size_t y = 0; y < layout_.height; ++y) {
    std::memcpy(filtered_.data + y * stride + 1, row(y, layout_.row_bytes), layout_.row_bytes);
    filtered_.data[y * stride] = static_cast<char>(PngFilter::kNone);
  }

  std::string_view rows(filtered_.data, layout_.height * stride);
  const size_t most_chunks = rows.size() / kLargestStoredBlock + 4;
  Buffer memory =
      allocate_buffer(layout_.header_bytes + rows.size() + most_chunks * 2 * kChunkFrame);
  char* to = std::copy_n(file.data(), layout_.header_bytes, memory.data);
  to = write_chunk(to, "IDAT\x78\x01"sv);  // zlib's header
  while (!rows.empty()) {
    const size_t size = std::min(rows.size(), kLargestStoredBlock);
    std::string start = "IDAT";
    start += size == rows.size() ? '\1' : '\0';  // A stored block says whether it is the last,
    for (const size_t byte : {size, size >> 8, ~size, ~size >> 8}) {  // and twice how long.
      start += static_cast<char>(byte);
    }
    to = write_chunk(to, start, rows.substr(0, size));
    rows.remove_prefix(size);
  }
  to = write_chunk(write_chunk(to, "IDAT\0\0\0\0"sv), "IEND");  // zlib's checksum, and the end
  const std::string_view bytes(memory.data, to);
  return {std::move(memory), bytes};
}

}  // namespace feedline::image
