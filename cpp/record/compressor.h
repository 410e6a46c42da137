// Compresses a stream that is being written. One thread at a time may call it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "record/compression.h"

namespace feedline {

// The fields after the first have zlib's meanings and defaults. Zstandard has only the level.
struct WriterOptions {
  Compression compression = Compression::kNone;
  int level = -1;
  int window_bits = 15;
  int memory_level = 9;
  int strategy = 0;
};

enum class Flush : uint8_t {
  kNone,
  kAll,     // A reader can then get all the bytes so far.
  kFinish,  // Ends the stream.
};

class Compressor {
 public:
  using Sink = std::function<void(std::string_view)>;

  virtual ~Compressor() = default;
  // Takes less than 4 GiB.
  virtual void compress(std::string_view bytes, Flush flush, const Sink& sink) = 0;
};

// Null for no compression. Throws for bad options.
std::unique_ptr<Compressor> make_compressor(const WriterOptions& options);

}  // namespace feedline
