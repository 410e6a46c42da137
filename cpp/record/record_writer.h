// Writes a TFRecord file. One thread at a time may call it.
#pragma once

#include <zlib.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "record/compression.h"
#include "record/descriptor.h"

namespace feedline {

// The fields after the first have zlib's meanings.
struct WriterOptions {
  Compression compression = Compression::kNone;
  int level = Z_DEFAULT_COMPRESSION;
  int window_bits = MAX_WBITS;
  int memory_level = 9;
  int strategy = Z_DEFAULT_STRATEGY;
};

// After a failed write the file lacks records, so every later call throws that failure again.
// Only close() finishes the file: the destructor cannot report a failure, and writes nothing.
class RecordWriter {
 public:
  RecordWriter(const std::string& path, const WriterOptions& options);

  void write(std::string_view record);
  // Appends whole records that have their headers and footers already.
  void write_frames(std::string_view frames);
  // Hands all records so far to the operating system.
  void flush();
  void close();

 private:
  struct EndDeflate {
    void operator()(z_stream* stream) const;
  };
  using Deflater = std::unique_ptr<z_stream, EndDeflate>;

  static Deflater make_deflater(const WriterOptions& options);
  void check_usable() const;
  void append(std::string_view bytes);
  void drain(std::string_view bytes, int flush_mode);
  void write_fully(std::string_view bytes);

  std::string path_;
  Deflater deflater_;  // Before the file, so that bad options leave an existing file alone.
  Descriptor file_;
  std::string pending_;
  std::string deflated_;
  std::optional<Error> failure_;
};

}  // namespace feedline
