// One gzip member or zlib stream at a time, through ISA-L or, where the build lacks it, zlib.
#pragma once

#include <algorithm>
#include <cstdint>
#include <new>
#include <string_view>

#ifdef FEEDLINE_ISAL
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#else
#include <zlib.h>
#endif

#include "record/compression.h"

namespace feedline {

struct InflateStep {
  // Negative if the stream ended among bytes that an earlier step had taken, up to kMostOverread.
  int64_t consumed;
  size_t produced;
  bool ended;
  bool damaged;
};

inline constexpr size_t kMostOverread = 8;
inline constexpr size_t kLargestInflateStep = size_t{1} << 24;

#ifdef FEEDLINE_ISAL

// The checksum of gzip and PNG, which is not that of records.
inline uint32_t gzip_crc(const uint8_t* bytes, size_t size) {
  return crc32_gzip_refl(0, bytes, size);
}

class Inflater {
 public:
  static constexpr std::string_view kLibrary = "isa-l";

  explicit Inflater(Compression compression) : compression_(compression) { restart(); }

  void restart() {
    isal_inflate_init(&state_);
    state_.crc_flag = compression_ == Compression::kGzip ? ISAL_GZIP : ISAL_ZLIB;
  }

  InflateStep step(std::string_view input, char* to, size_t room) {
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input.data()));
    state_.avail_in = std::min(input.size(), kLargestInflateStep);
    state_.next_out = reinterpret_cast<uint8_t*>(to);
    state_.avail_out = std::min(room, kLargestInflateStep);
    const int status = isal_inflate(&state_);
    const bool ended = state_.block_state == ISAL_BLOCK_FINISH;
    const int64_t overread = ended ? state_.read_in_length / 8 : 0;
    return {reinterpret_cast<char*>(state_.next_in) - input.data() - overread,
            static_cast<size_t>(reinterpret_cast<char*>(state_.next_out) - to), ended,
            status != ISAL_DECOMP_OK};
  }

 private:
  Compression compression_;
  inflate_state state_{};
};

#else

inline uint32_t gzip_crc(const uint8_t* bytes, size_t size) { return crc32_z(0, bytes, size); }

class Inflater {
 public:
  static constexpr std::string_view kLibrary = "zlib";

  explicit Inflater(Compression compression) {
    const int wrapper = compression == Compression::kGzip ? 16 : 0;
    if (inflateInit2(&stream_, MAX_WBITS + wrapper) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() { inflateEnd(&stream_); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  void restart() { inflateReset(&stream_); }

  InflateStep step(std::string_view input, char* to, size_t room) {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    stream_.avail_in = std::min(input.size(), kLargestInflateStep);
    stream_.next_out = reinterpret_cast<Bytef*>(to);
    stream_.avail_out = std::min(room, kLargestInflateStep);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    return {reinterpret_cast<char*>(stream_.next_in) - input.data(),
            static_cast<size_t>(reinterpret_cast<char*>(stream_.next_out) - to),
            status == Z_STREAM_END,
            status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR};
  }

 private:
  z_stream stream_{};
};

#endif

}  // namespace feedline
