// Reads one lane's blocks a window at a time, and shuffles the records of each window.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "block_shuffle/part_reader.h"

namespace feedline {

// All that it takes to read a window again, and those after it.
struct WindowStart {
  struct Unfinished {
    int64_t block;
    int64_t progress;
  };

  int64_t window = 0;
  int64_t next_block = 0;
  int64_t records = 0;  // In the windows before it.
  bool has_met_errors = false;
  std::vector<Unfinished> unfinished;
};

struct ShuffledWindow {
  struct Source {
    const std::string* path;
    int64_t file;
  };

  WindowStart start;
  std::vector<FoundRecord> records;
  std::vector<Source> parts;
  Owner owner;
  std::vector<Error> errors;
  bool is_last = false;
};

// One thread at a time may use it.
class WindowReader {
 public:
  // Takes the attributes of `Shards`, "memory", and perhaps "expected_records" and its "advice".
  WindowReader(const Attr& attrs, uint64_t epoch, uint64_t key, Lane lane, WindowStart start);

  // The next window, which may be empty. If this throws, it may be called again.
  ShuffledWindow read();

 private:
  struct Open {
    int64_t block;
    PartReader reader;
  };

  void open_blocks();
  void open(int64_t block, int64_t progress);
  void shuffle_into(ShuffledWindow& window, std::vector<Found>& found);
  void check_length(ShuffledWindow& last) const;

  Shards shards_;
  int64_t memory_;
  int64_t expected_records_;  // Negative if any number will do.
  std::string advice_;
  uint64_t key_;
  Lane lane_;
  WindowStart next_;
  std::optional<Layout> layout_;
  std::vector<Error> layout_errors_;
  std::vector<Open> open_;
  std::optional<int64_t> opened_up_to_;  // A block, if the next window's have been opened.
};

}  // namespace feedline
