// Writes a TFRecord file. One thread at a time may call it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "record/compressor.h"
#include "record/descriptor.h"

namespace feedline {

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
  void check_usable() const;
  void append(std::string_view bytes);
  void drain(std::string_view bytes, Flush flush);
  void write_fully(std::string_view bytes);

  std::string path_;
  // Before the file, so that bad options leave an existing file alone.
  std::unique_ptr<Compressor> compressor_;
  Descriptor file_;
  std::string pending_;
  std::optional<Error> failure_;
};

}  // namespace feedline
