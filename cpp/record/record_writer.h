// Writes a TFRecord file. One thread at a time may call it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "record/compression.h"
#include "record/descriptor.h"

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

// Compresses a stream that is being written. One thread at a time may call it.
class Compressor {
 public:
  using Sink = std::function<void(std::string_view)>;

  virtual ~Compressor() = default;
  // Takes less than 4 GiB.
  virtual void compress(std::string_view bytes, Flush flush, const Sink& sink) = 0;
};

// Null for no compression. Throws for bad options.
std::unique_ptr<Compressor> make_compressor(const WriterOptions& options);

// After a failed write the file lacks records, so every later call throws that failure again.
// Only close() finishes the file: the destructor cannot report a failure, and writes nothing.
class RecordWriter {
 public:
  RecordWriter(const std::string& path, const WriterOptions& options);
  // Gives the bytes to `sink` instead of a local file. `path` is for messages.
  RecordWriter(std::string path, Compressor::Sink sink, const WriterOptions& options);

  void write(std::string_view record);
  // Appends whole records that have their headers and footers already.
  void write_frames(std::string_view frames);
  // Hands all records so far to the operating system, or to the sink.
  void flush();
  void close();

 private:
  void check_usable() const;
  void append(std::string_view bytes);
  void drain(std::string_view bytes, Flush flush);
  void write_fully(std::string_view bytes);

  std::string path_;
  // Before the file, so that bad options leave an existing file alone.
  std::unique_ptr<Compressor> compressor_;
  std::optional<Descriptor> file_;
  Compressor::Sink sink_;
  bool is_closed_ = false;
  std::string pending_;
  std::optional<Error> failure_;
};

}  // namespace feedline
