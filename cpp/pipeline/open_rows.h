// The rows of `pack` that can still take documents, oldest first.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "pipeline/packed_row.h"

namespace feedline {

class OpenRows {
 public:
  struct Row {
    std::vector<Segment> segments;
    int64_t opened_at;
  };

  explicit OpenRows(const Attr& keys);

  size_t size() const { return rows_.size(); }
  std::span<Row> all() { return rows_; }
  int64_t longest_row() const;
  // Of the first key.
  int64_t room(size_t row) const { return rooms_[0][row]; }
  // How many rows have been taken since this one was opened.
  int64_t age(size_t row) const { return taken_ - rows_[row].opened_at; }
  bool is_full(size_t row) const;
  size_t fullest() const;

  void open(int64_t age = 0);
  // The first row that has room, or else `size()`.
  size_t first_fit(const Segment& segment) const;
  bool fits(size_t row, const Segment& segment) const;
  void add(size_t row, Segment segment);
  std::vector<Segment> take(size_t row);

 private:
  std::vector<PackedKey> keys_;
  std::vector<Row> rows_;
  std::vector<std::vector<int32_t>> rooms_;  // For each key and row, so that a search is quick.
  int64_t taken_ = 0;
};

}  // namespace feedline
