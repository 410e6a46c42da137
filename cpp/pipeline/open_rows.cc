#include "pipeline/open_rows.h"

#include <algorithm>

namespace feedline {

OpenRows::OpenRows(const Attr& keys) : rooms_(keys.list().size()) {
  for (const Attr& key : keys.list()) keys_.emplace_back(key);
}

int64_t OpenRows::longest_row() const {
  return std::ranges::max(keys_, {}, &PackedKey::length).length;
}

bool OpenRows::is_full(size_t row) const {
  return std::ranges::any_of(rooms_, [row](const auto& rooms) { return rooms[row] == 0; });
}

// A row is as full as its fullest key, since that decides what it can still take.
size_t OpenRows::fullest() const {
  size_t best = 0;
  int64_t room = 1;
  int64_t length = 1;
  for (size_t key = 0; key < keys_.size(); ++key) {
    const int64_t least = std::ranges::min(rooms_[key]);
    if (least * length >= room * keys_[key].length) continue;
    best = std::ranges::find(rooms_[key], least) - rooms_[key].begin();
    room = least;
    length = keys_[key].length;
  }
  return best;
}

void OpenRows::open(int64_t age) {
  rows_.push_back({{}, taken_ - age});
  for (size_t key = 0; key < keys_.size(); ++key) {
    rooms_[key].push_back(static_cast<int32_t>(keys_[key].length));
  }
}

size_t OpenRows::first_fit(const Segment& segment) const {
  const int64_t needed = segment.tokens(keys_[0]);
  size_t row = 0;
  while (row < size() && (room(row) < needed || !fits(row, segment))) ++row;
  return row;
}

bool OpenRows::fits(size_t row, const Segment& segment) const {
  for (size_t key = 0; key < keys_.size(); ++key) {
    if (rooms_[key][row] < segment.tokens(keys_[key])) return false;
  }
  return true;
}

void OpenRows::add(size_t row, Segment segment) {
  for (size_t key = 0; key < keys_.size(); ++key) {
    rooms_[key][row] -= static_cast<int32_t>(segment.tokens(keys_[key]));
  }
  rows_[row].segments.push_back(std::move(segment));
}

std::vector<Segment> OpenRows::take(size_t row) {
  std::vector<Segment> segments = std::move(rows_[row].segments);
  const auto place = static_cast<int64_t>(row);
  rows_.erase(rows_.begin() + place);
  for (auto& rooms : rooms_) rooms.erase(rooms.begin() + place);
  ++taken_;
  return segments;
}

}  // namespace feedline
