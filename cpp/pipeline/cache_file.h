// A cache on disk. One thread at a time may use a reader or a writer.
//
// It is a TFRecord file, so every part has its checksum. All numbers are 64-bit, little-endian.
//
//   header  "feedline cache", the version, the elements' description as text
//   blocks  the number of rows, which is not 0; then for each column its dtype, the number of its
//           shapes (1, or one for each row), each shape as a rank and sizes, and the items, with
//           each string after its length
//   footer  0, the number of elements
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "record/record_reader.h"
#include "record/record_writer.h"
#include "tensor/block.h"

namespace feedline {

// Writes under another name, so that the file appears only once it is whole.
class CacheWriter {
 public:
  CacheWriter(const std::string& path, const std::string& description);
  // Removes what is unfinished.
  ~CacheWriter();
  CacheWriter(const CacheWriter&) = delete;
  CacheWriter& operator=(const CacheWriter&) = delete;

  void write(const Block& block);
  void finish();

 private:
  std::string path_;
  std::string partial_path_;
  RecordWriter records_;
  std::string record_;
  int64_t elements_ = 0;
};

class CacheReader {
 public:
  CacheReader(std::string path, std::string description, std::vector<DType> dtypes);

  // No rows at the end. The reader must not be used after that, or after it has thrown.
  Block read();

 private:
  std::string_view next_record();
  void check_header();
  Block parse_block();

  std::string path_;
  std::string description_;
  std::vector<DType> dtypes_;
  RecordReader records_;
  SealedRecords current_;
  bool opened_ = false;
  int64_t elements_ = 0;
};

}  // namespace feedline
