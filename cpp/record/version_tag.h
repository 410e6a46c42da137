// The tag in the `modified` of a hosted file's facts. Indexes store it, so it must not change.
#pragma once

#include <cstdint>
#include <string_view>

#include "record/range_source.h"

namespace feedline {

inline constexpr int64_t kGzippedTag = int64_t{1} << 56;

// `mark` is the store's own name for the content, such as an ETag, or else empty. `is_gzipped`
// says that the file's content is what its stored bytes inflate to.
FileFacts hosted_version(uint64_t size, std::string_view mark, bool is_gzipped);

// Whether it tells two contents of one size apart.
inline bool has_mark(const FileFacts& version) { return (version.modified & ~kGzippedTag) != 0; }
inline bool is_gzipped(const FileFacts& version) { return (version.modified & kGzippedTag) != 0; }

}  // namespace feedline
