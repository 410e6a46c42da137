// What can be wrong with a compressed stream of any kind.
#pragma once

#include <string_view>

#include "base/error.h"
#include "record/compression.h"
#include "record/frame.h"

namespace feedline {

// Enough to tell every kind of stream from a plain file.
inline constexpr size_t kStreamHeadSize = kHeaderSize;

[[noreturn]] inline void fail_cut_stream(Compression compression) {
  fail_damaged("The file is truncated: its ", name_of(compression),
               " stream stops before its end. Was it copied or written only in part?");
}

// Throws unless `head` starts a member of that compression.
inline void check_stream_start(std::string_view head, Compression compression, bool first) {
  const Compression found = compression_of(head);
  if (found == compression) return;
  if (!first) fail_damaged("Stray bytes follow the end of the ", name_of(compression), " stream.");
  const bool sound =
      found != Compression::kNone || (head.size() >= kHeaderSize && is_valid_header(head.data()));
  fail(Code::kDataLoss, sound ? Blame::kOther : Blame::kData, "The file is not ",
       name_of(compression), "-compressed, though compression_type says so.");
}

}  // namespace feedline
