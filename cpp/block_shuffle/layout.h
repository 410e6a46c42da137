// Divides files into blocks, and deals those to the lanes and the windows of one epoch.
//
// The blocks, in the order of the files, form as many strata as a window has blocks. Each window
// draws one block from each stratum, so even on sorted data it is a fair sample of the whole.
//
// A few files are all examined, laid end to end, and cut into equal blocks. Of many files only some
// are examined, and each is cut into as many blocks as suit those.
//
// All of it follows from the files' bytes, the key, the memory and the number of lanes. A saved
// position names blocks by their numbers, so a change to any of this changes the format of states.
#pragma once

#include <cstdint>
#include <vector>

#include "block_shuffle/shard.h"
#include "pipeline/plan.h"

namespace feedline {

// What a block has of one file.
struct Part {
  enum class Kind : uint8_t {
    kStream,    // The file from its start, for as many windows as that takes.
    kRange,     // The `range` of `cuts`.
    kFraction,  // The same for a file of unknown size: only `cuts.count` is set.
  };

  Kind kind;
  int64_t file;
  int64_t bytes_per_window = 0;
  Lane records = {};  // Lanes that share a stream take its records in turn.
  Cuts cuts = {};
  int64_t range = 0;
  bool outlined = false;
};

// A number below `bound`, which is the `draw`-th for that key.
inline uint64_t draw_below(uint64_t bound, uint64_t key, uint64_t draw) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<uint64_t>(Wide{derive_key(key, draw)} * bound >> 64);
}

class Layout {
 public:
  // A file that cannot be examined counts as empty, and its error is added to `errors`.
  Layout(const Shards& shards, int64_t memory, uint64_t key, Lane lane, std::vector<Error>& errors);

  // The number of this lane's blocks, and one of them. Only a block of one part outlasts a window.
  int64_t blocks() const { return std::ssize(streams_) + dealt_; }
  std::vector<Part> block(int64_t number) const;
  // How many more blocks that window takes, beside the `unfinished` ones of earlier windows.
  int64_t room(int64_t window, int64_t unfinished) const;
  // Of the records in a window, those that are this lane's. Lanes take turns on very little data.
  Lane turns() const { return turns_; }

 private:
  struct File {
    int64_t number;
    int64_t size = 0;
    int64_t first_frame = 0;
    bool can_cut = true;
  };
  using Files = std::vector<File>;

  static Files examine_some(const Shards& shards, int64_t count, std::vector<Error>& errors);
  // Some files that may stand for all. None if all are to be examined.
  Files fair_sample(const Shards& shards, std::vector<Error>& errors) const;
  static int64_t size_of(const Files& files);
  int64_t block_size(const Files& files) const;
  void cut_all(Files files, int64_t memory);
  void cut_like(const Files& sample, int64_t files);
  // `cut_bytes` are read beside them.
  void deal_streams(Files files, int64_t cut_bytes);
  void deal_blocks(int64_t total, int64_t per_window);
  // Among the blocks of all lanes, the turn of this lane's `number`-th.
  int64_t turn_of(int64_t number) const;
  int64_t block_in(int64_t turn) const;

  uint64_t key_;
  Lane lane_;
  Lane turns_;
  int64_t window_bytes_;  // Of all lanes together.
  std::vector<Part> streams_;

  // If all files were examined: those that are cut, and where each starts and the last one ends.
  std::vector<int64_t> cut_files_;
  std::vector<int64_t> file_starts_{0};
  bool outlined_ = false;
  // If not: the blocks of each file, and how much of one a window takes.
  int64_t blocks_per_file_ = 0;
  int64_t block_bytes_ = 0;

  struct Stratum {
    int64_t first;
    int64_t size;
  };
  std::vector<Stratum> strata_;  // In the order of their turns.
  int64_t total_ = 0;
  int64_t dealt_ = 0;
  int64_t windows_ = 1;
};

}  // namespace feedline
