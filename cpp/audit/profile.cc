#include "audit/profile.h"

#include <cmath>

#include "base/bytes.h"
#include "image/jpeg_reader.h"
#include "image/png_codec.h"

namespace feedline {
namespace {

constexpr size_t kLongestOther = size_t{16} << 20;

// Stricter than the decoder, since text too may start with "BM" or "GIF8".
image::Format likely_image_format(std::string_view bytes) {
  using image::Format;
  const Format format = image::format_of(bytes);
  if (format == Format::kGif && !bytes.starts_with("GIF87a") && !bytes.starts_with("GIF89a")) {
    return Format::kUnknown;
  }
  if (format == Format::kBmp) {
    const uint32_t header_size = bytes.size() < 18 ? 0 : load<uint32_t>(bytes.data() + 14);
    if (header_size < 12 || header_size > 124) return Format::kUnknown;
  }
  return format;
}

// A message that holds Examples parses as one: whole features pass for keys without values.
bool has_messages_for_keys(const Contents& contents) {
  bool odd_key = false;
  for (const Contents::Entry& entry : contents.entries()) {
    for (const Contents::Values& step : entry.steps) {
      if (step.list.kind != Kind::kNone) return false;
    }
    odd_key = odd_key || entry.key.starts_with('\n');
  }
  return odd_key;
}

}  // namespace

ImageHeader::ImageHeader(std::string_view bytes) : format(likely_image_format(bytes)) {
  try {
    if (format == image::Format::kJpeg) extent = image::stored_jpeg_extent(bytes);
    if (format == image::Format::kPng) extent = image::PngReader(bytes, 0).extent();
  } catch (const Error&) {
    extent.reset();
  }
}

void FeatureProfile::add_string(std::string_view bytes) {
  string_sizes.add(std::ssize(bytes));
  if (bytes.empty()) return;
  const ImageHeader header(bytes);
  ++formats[header.format];
  if (!header.extent) return;
  heights.add(header.extent->height);
  widths.add(header.extent->width);
}

void FeatureProfile::add(const Contents::Entry& entry, const Spot& spot) {
  tally.add(entry);
  steps.add(std::ssize(entry.steps));
  std::array<bool, 4> seen{};
  for (const Contents::Values& step : entry.steps) {
    const auto kind = static_cast<size_t>(step.list.kind);
    if (!std::exchange(seen.at(kind), true)) kinds.at(kind).add(spot);
    if (step.list.kind == Kind::kInt64) {
      Bounds<int64_t> bounds = integers;  // A copy can stay in registers.
      for (const int64_t value : step.items<int64_t>()) bounds.add(value);
      integers = bounds;
    } else if (step.list.kind == Kind::kFloat) {
      Bounds<float> bounds = floats;
      for (const float value : step.items<float>()) {
        bounds.add(value);
        nans += std::isnan(value) ? 1 : 0;
      }
      floats = bounds;
    } else {
      for (const std::string_view value : step.items<std::string_view>()) add_string(value);
    }
  }
}

bool take_apart(std::string_view record, Contents& contents) {
  // Throwing is slow, and the first tag gives most other records away.
  if (!record.empty() && (record[0] & 0x7F) != 0x0A && (record[0] & 0x7F) != 0x12) return false;
  try {
    contents.read(record);
    contents.decode();
    return !has_messages_for_keys(contents);
  } catch (const Error&) {
    return false;
  }
}

void Profile::add_entries(bool is_list, const Spot& spot) {
  Features& known = is_list ? feature_lists : features;
  // Both are sorted, so the next key is usually the next one known.
  auto next = known.begin();
  for (const Contents::Entry& entry : contents_.entries()) {
    if (entry.is_list != is_list) continue;
    if (next == known.end() || next->first != entry.key) next = known.find(entry.key);
    if (next == known.end() && known.size() >= kMostKeys) {
      lacks_keys = true;
      continue;
    }
    if (next == known.end()) next = known.try_emplace(std::string(entry.key)).first;
    (next++)->second.add(entry, spot);
  }
}

void Profile::add(const ScannedRecords& block) {
  for (size_t row = 0; row < block.records.size(); ++row) {
    const std::string_view record = block.records[row];
    ++records;
    record_sizes.add(std::ssize(record));
    record_bytes += std::ssize(record);
    if (!take_apart(record, contents_)) {
      if (others.records == 0) first_other = record.substr(0, kLongestOther);
      others.add(block.spots[row]);
    } else if (!contents_.entries().empty()) {
      examples.add(block.spots[row]);
      add_entries(false, block.spots[row]);
      add_entries(true, block.spots[row]);
    }
  }
}

}  // namespace feedline
