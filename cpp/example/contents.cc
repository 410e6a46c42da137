#include "example/contents.h"

#include <algorithm>
#include <functional>
#include <tuple>

namespace feedline {
namespace {

// Many messages are an Example with nothing but unknown fields. Here that is taken as a sign of
// another kind of message, though a parser would let it pass.
void require_only_fields(std::string_view message, uint32_t highest) {
  while (!message.empty()) {
    const Field field = take_field(message);
    if (field.type != WireType::kBytes || field.number > highest) {
      fail_malformed("it has fields that those messages lack");
    }
  }
}

bool comes_before(const Contents::Entry& left, const Contents::Entry& right) {
  return std::tie(left.is_list, left.key) < std::tie(right.is_list, right.key);
}

// Rounded up, so that the next list is aligned.
size_t decoded_size(const Contents::Values& values) {
  if (values.list.kind == Kind::kNone) return 0;
  return (values.count * item_size(dtype_of(values.list.kind)) + 7) & ~size_t{7};
}

}  // namespace

void Contents::find_entries(std::string_view record) {
  entries_.clear();
  require_only_fields(record, 2);
  for (const bool is_list : {false, true}) {
    for_each_field(record, is_list ? 2 : 1, [&](std::string_view map) {
      require_only_fields(map, 1);
      for_each_field(map, 1, [&](std::string_view bytes) {
        require_only_fields(bytes, 2);
        const MapEntry entry = read_map_entry(bytes, arena_);
        entries_.push_back({is_list, entry.key, entry.value, {}});
      });
    });
  }
  const auto out_of_order = std::not_fn(comes_before);
  if (std::adjacent_find(entries_.begin(), entries_.end(), out_of_order) == entries_.end()) return;
  // Of the entries with one key, the last counts.
  std::reverse(entries_.begin(), entries_.end());
  std::stable_sort(entries_.begin(), entries_.end(), comes_before);
  entries_.erase(std::unique(entries_.begin(), entries_.end(), out_of_order), entries_.end());
}

void Contents::add_step(std::string_view feature) {
  require_only_fields(feature, 3);
  const ValueList list = read_list(feature, arena_);
  steps_.push_back({list, list.kind == Kind::kNone ? 0 : list.count(), nullptr});
}

void Contents::read(std::string_view record) {
  arena_ = {};
  steps_.clear();
  step_ends_.clear();
  find_entries(record);
  for (const Entry& entry : entries_) {
    if (entry.is_list) {
      require_only_fields(entry.message, 1);
      for_each_field(entry.message, 1, [this](std::string_view step) { add_step(step); });
    } else {
      add_step(entry.message);
    }
    step_ends_.push_back(steps_.size());
  }
  size_t first = 0;
  for (size_t index = 0; index < entries_.size(); first = step_ends_[index++]) {
    entries_[index].steps = std::span(steps_).subspan(first, step_ends_[index] - first);
  }
}

void Contents::decode() {
  size_t size = 1;
  for (const Values& values : steps_) size += decoded_size(values);
  if (decoded_.size() < size) decoded_.resize(size);
  char* to = decoded_.data();
  for (Values& values : steps_) {
    if (values.list.kind != Kind::kNone) values.list.decode(to);
    values.decoded = to;
    to += decoded_size(values);
  }
}

}  // namespace feedline
