// Finds where the wanted messages of a tile of records lie. It lives for one parse.
#pragma once

#include <array>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "example/key_table.h"
#include "example/value_list.h"
#include "record/frame.h"

namespace feedline {

// SIZE_MAX if the varint has another length.
inline size_t two_byte_varint(const char* data) {
  const auto bytes = load<uint16_t>(data);
  return (bytes & 0x8080) == 0x0080 ? (bytes & 0x7FU) | (bytes & 0x7F00U) >> 1 : SIZE_MAX;
}

class Locator {
 public:
  // With `sealed`, each record's checksum lies behind it and may be read.
  Locator(size_t slots, size_t tile, bool sealed, Arena& arena)
      :  // Odd, so that the places of different features do not compete for the same cache sets.
        stride_(tile | 1),
        found_(slots * stride_),
        least_(4 + KeyTable::kShortKey - (sealed ? kFooterSize : 0)),
        arena_(arena) {}

  void clear() {
    std::memset(static_cast<void*>(found_.data()), 0, std::span(found_).size_bytes());
  }

  // Notes the entries of a map of the tile's record `row`. The slots of `keys` start at `base`.
  void add(std::string_view map, const KeyTable& keys, size_t base, size_t row) {
    const size_t first = base * stride_ + row;
    while (!map.empty()) {
      if (noted_ == notes_.size()) settle();
      add_usual(map, keys, first);
      if (map.empty() || noted_ == notes_.size()) continue;
      const Field field = take_field(map);
      if (!field.is(1)) continue;
      const MapEntry entry = read_map_entry(field.bytes, arena_);
      const bool padded =
          map.data() + map.size() - entry.key.data() >= std::ptrdiff_t{KeyTable::kShortKey};
      const uint32_t slot =
          padded ? keys.find_padded(entry.key.data(), entry.key.size()) : keys.find(entry.key);
      notes_[noted_++] = {entry.value, first + slot * stride_};
    }
  }

  // Entries are noted in order and put in their places afterwards. On virtual machines a load often
  // may not pass a store whose address is unknown, and each entry would wait for the last lookup.
  void settle() {
    std::string_view* const found = found_.data();
    for (const Note& note : std::span(notes_.data(), std::exchange(noted_, 0))) {
      found[note.place] = note.value;
    }
  }

  // Once settled: a message for each record of the tile, or null.
  const std::string_view* messages(size_t slot) const { return &found_[slot * stride_]; }

 private:
  struct Note {
    std::string_view value;
    size_t place;
  };

  // Takes entries that are a short key and then a value: 0A size 0A size key 12 size value.
  // Inlined, it would run short of registers.
  [[gnu::noinline]] void add_usual(std::string_view& map, const KeyTable& keys, size_t first) {
    const size_t stride = stride_;
    const char* at = map.data();
    const char* const end = at + map.size();
    const auto least = static_cast<std::ptrdiff_t>(least_);
    Note* note = notes_.data() + noted_;
    for (; note != notes_.data() + notes_.size() && end - at >= least; ++note) {
      const auto header = load<uint32_t>(at);
      const char* key = at + 4;
      size_t key_size = header >> 24;
      std::string_view value;
      if ((header & 0x80FF80FF) == 0x000A000A) [[likely]] {
        const size_t size = static_cast<uint8_t>(at[1]);
        if (size + 2 > static_cast<size_t>(end - at) || key_size + 4 > size) break;
        value = {key + key_size + 2, size - key_size - 4};
        if (load<uint16_t>(key + key_size) != (0x12 | value.size() << 8)) break;
        at += size + 2;
      } else {
        // The same with sizes of two bytes, for values of up to 16 kB.
        const size_t size = two_byte_varint(at + 1);
        key_size = static_cast<uint8_t>(*key++);
        if ((header & 0xFF0000FF) != 0x0A00000A || key_size > 0x7F ||
            size > static_cast<size_t>(end - at - 3) || key_size + 5 + 128 > size) {
          break;
        }
        value = {key + key_size + 3, size - key_size - 5};
        if (key[key_size] != 0x12 || two_byte_varint(key + key_size + 1) != value.size()) break;
        at += size + 3;
      }
      *note = {value, first + keys.find_padded(key, key_size) * stride};
    }
    noted_ = note - notes_.data();
    map = {at, static_cast<size_t>(end - at)};
  }

  size_t stride_;
  std::vector<std::string_view> found_;
  size_t least_;  // A key is loaded as kShortKey bytes, so the usual way needs this many.
  Arena& arena_;
  std::array<Note, 128> notes_;
  size_t noted_ = 0;
};

}  // namespace feedline
