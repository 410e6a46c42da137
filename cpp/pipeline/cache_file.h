// A cache on disk. One thread at a time may use a reader or a writer.
//
// It is a TFRecord file, so every part has its checksum. All numbers are 64-bit, little-endian.
//
//   header  "feedline cache", the version, the description as text
//   blocks  the number of rows, which is not 0; then for each column its dtype, the number of its
//           shapes (1, or one for each row), each shape as a rank and sizes, and the items, with
//           each string after its length
//   footer  0, the number of elements
//
// A description has three lines: the elements' spec, a digest of the pipeline that made them, and
// one of its files. Version 1 has only the first, and so serves any pipeline with that spec.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "record/atomic_file.h"
#include "record/record_reader.h"
#include "record/record_writer.h"
#include "tensor/block.h"

namespace feedline {

// One column as a block holds it. A saved position holds the state of a scan so too.
void append_column(std::string& bytes, const Column& column);
// Reads it from the front of `bytes`. Throws if they are damaged.
Column take_column(std::string_view& bytes, DType dtype, int64_t rows);

// Writes under another name, so that the file appears only once it is whole.
class CacheWriter {
 public:
  CacheWriter(const std::string& path, const std::string& description);

  void write(const Block& block);
  void finish();

 private:
  AtomicFile file_;
  RecordWriter records_;
  std::string record_;
  int64_t elements_ = 0;
};

class CacheReader {
 public:
  // Null if there is no file, or if another pipeline filled it. Any other fault is thrown by
  // read(). The reader keeps to the file that it found, even if that is then replaced.
  static std::unique_ptr<CacheReader> open(const std::string& path, std::string_view description,
                                           std::vector<DType> dtypes);

  CacheReader(std::string path, std::vector<DType> dtypes);

  // No rows at the end. The reader must not be used after that, or after it has thrown.
  Block read();
  // Passes over the next block without reading its values, unless it has more than `most` rows or
  // anything is amiss. Returns how many it had, or else 0.
  int64_t pass_block(int64_t most);

 private:
  std::string_view next_record();
  // Reads the header. False if another pipeline made the elements.
  bool is_current(std::string_view description);
  Block parse_block();

  std::string path_;
  std::vector<DType> dtypes_;
  RecordReader records_;
  SealedRecords current_;
  bool is_peeked_ = false;      // `current_` is the next record.
  std::exception_ptr failure_;  // Which `read` is to throw.
  int64_t elements_ = 0;
};

}  // namespace feedline
