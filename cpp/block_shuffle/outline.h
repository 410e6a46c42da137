// Where a read from a file's start finds its records and its damage. With that, any range of the
// file can be read exactly, whatever its records hold. It takes 32 bytes for each 64 KiB.
#pragma once

#include <cstdint>
#include <vector>

#include "block_shuffle/file_bytes.h"
#include "block_shuffle/found.h"

namespace feedline {

// Immutable, and shared between threads.
class Outline {
 public:
  // Reads all of `file`, which must start with a valid header and outlive the outline.
  explicit Outline(const FileBytes& file);

  // The records that start in the range, and the damage between them and the next record.
  // `next_header` becomes the place of the first record after them, be it intact or not.
  Found read(int64_t start, int64_t end, int64_t& next_header) const;

 private:
  // Records that follow one another.
  struct Stretch {
    int64_t start;
    int64_t last;  // Where the last one starts.
    int64_t end;
    int64_t first_number;
  };
  struct Damage {
    // The last valid header at or before it. Only the range that holds this one can notice it.
    int64_t header;
    Error error;
  };

  // False if the bytes are not as they were. Does the work of `read` for the records.
  bool read_records(int64_t start, int64_t end, Fetch fetch, Found& found, int64_t& next) const;

  const FileBytes& file_;
  std::vector<Stretch> stretches_;
  std::vector<Damage> damage_;
};

}  // namespace feedline
