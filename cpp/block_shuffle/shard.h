// The files of a block shuffle. What is learnt about one is shared by all lanes of an epoch, so
// that a store is asked once. Any thread may use all of this.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "block_shuffle/cuts.h"
#include "block_shuffle/outline.h"
#include "ops/attr.h"
#include "record/compression.h"

namespace feedline {

// An examined file.
class Shard {
 public:
  Shard(const std::string& path, const std::string& access);

  int64_t size() const { return bytes_.size(); }
  // The size of its first record's frame. It is 0 unless the file starts with a valid header.
  int64_t first_frame() const { return first_frame_; }

  // The records whose headers start in that range, and the damage behind them. Together the ranges
  // give what a read from the start does. With `outlined`, nothing is left to a search.
  Found read(const Cuts& cuts, int64_t range, bool outlined) const;

 private:
  Shard(const std::string& path, const std::string& access, Chunk head);

  std::optional<Found> search(const Cuts& cuts, int64_t range) const;
  const Outline& outline() const;

  FileBytes bytes_;
  int64_t first_frame_ = 0;
  bool holds_files_ = false;
  mutable std::timed_mutex mutex_;
  mutable std::optional<Outline> outline_;
};

// The `take` records after the first `skip`.
struct Slice {
  bool is_whole() const { return skip == 0 && take == INT64_MAX; }

  int64_t skip = 0;
  int64_t take = INT64_MAX;
};

class Shards {
 public:
  // Takes "paths", "compression", "access", "slices", and a "plan_number" that no other has.
  Shards(const Attr& attrs, uint64_t epoch);

  int64_t count() const { return paths_.size(); }
  std::string path(int64_t file) const;
  const std::string& access() const { return access_; }
  Compression compression() const { return compression_; }
  Slice slice(int64_t file) const;

  // Reads the file's first bytes, unless that has been done.
  const Shard& examine(int64_t file) const;
  // Whether it can be read in ranges, and not only from its start. This examines it.
  bool can_cut(int64_t file) const;

 private:
  struct Examined;

  Column paths_;
  std::string access_;
  Compression compression_;
  std::vector<int64_t> slices_;  // Empty, or two numbers for each file.
  std::shared_ptr<Examined> examined_;
};

}  // namespace feedline
