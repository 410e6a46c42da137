#include "record/text_check.h"

#include <algorithm>

#include "base/error.h"
#include "base/utf8.h"
#include "record/compression.h"
#include "record/file_kind.h"
#include "record/frame.h"

namespace feedline {
namespace {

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
