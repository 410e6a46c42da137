#include "example/parser.h"

#include <algorithm>
#include <array>

#include "example/feature_reader.h"
#include "record/frame.h"

namespace feedline {
namespace {

constexpr size_t kRecordsAhead = 3;

KeyTable table_of(const std::vector<FeatureSpec>& specs, bool lists) {
  std::vector<std::string> keys;
  for (const FeatureSpec& spec : specs) {
    if (spec.is_list() == lists) keys.push_back(spec.key);
  }
  return KeyTable(keys);
}

[[noreturn]] void fail_unknown_key(std::string_view key) {
  invalid("This record has the feature ", quote(key), ", which the spec lacks.");
}

}  // namespace

Parser::Parser(std::vector<FeatureSpec> specs, ParserOptions options)
    : specs_(std::move(specs)),
      options_(options),
      feature_keys_(table_of(specs_, false)),
      list_keys_(table_of(specs_, true)),
      // Few enough that the records and their notes stay in the first-level cache. Odd, so that
      // the notes of different features do not compete for the same cache sets.
      tile_(std::clamp<size_t>(1024 / (specs_.size() + 1), 1, 16) | 1) {
  for (const FeatureSpec& spec : specs_) {
    slots_.push_back(spec.is_list() ? feature_keys_.slots() + list_keys_.find(spec.key)
                                    : feature_keys_.find(spec.key));
  }
}

void Parser::locate_entries(std::string_view map, const KeyTable& keys, std::string_view* found,
                            Arena& arena) const {
  // Entries are noted in order and put in their slots afterwards. On virtual machines a load often
  // may not pass a store whose address is unknown, and each entry would wait for the last lookup.
  struct Note {
    const char* value;
    uint32_t size;
    uint32_t slot;
  };
  std::array<Note, 64> notes;
  // A key is loaded as kShortKey bytes, which may reach into the checksum of a sealed record.
  const size_t least = 4 + KeyTable::kShortKey - (options_.sealed ? kFooterSize : 0);
  while (!map.empty()) {
    size_t count = 0;
    // Most entries are a short key and a small value: 0A size 0A size key 12 size value.
    while (count < notes.size() && map.size() >= least) {
      const auto header = load<uint32_t>(map.data());
      const size_t entry_size = static_cast<uint8_t>(map[1]);
      const size_t key_size = header >> 24;
      if ((header & 0x80FF80FF) != 0x000A000A || entry_size + 2 > map.size() ||
          key_size + 4 > entry_size) {
        break;
      }
      const auto value_size = static_cast<uint32_t>(entry_size - key_size - 4);
      const char* value = map.data() + 6 + key_size;
      if (load<uint16_t>(value - 2) != (0x12 | value_size << 8)) break;
      notes[count++] = {value, value_size, keys.find_padded(map.data() + 4, key_size)};
      map.remove_prefix(entry_size + 2);
    }
    const size_t tile = tile_;
    for (const Note& note : std::span(notes.data(), count)) {
      found[note.slot * tile] = {note.value, note.size};
    }
    if (map.empty()) break;
    const Field field = take_field(map);
    if (!field.is(1)) continue;
    const MapEntry entry = read_map_entry(field.bytes, arena);
    const bool padded =
        map.data() + map.size() - entry.key.data() >= std::ptrdiff_t{KeyTable::kShortKey};
    const uint32_t slot =
        padded ? keys.find_padded(entry.key.data(), entry.key.size()) : keys.find(entry.key);
    found[slot * tile] = entry.value;
  }
}

void Parser::locate(std::string_view record, std::string_view* found, Arena& arena) const {
  std::string_view* found_lists = found + feature_keys_.slots() * tile_;
  for (std::string_view rest = record; !rest.empty();) {
    const Field field = take_field(rest);
    if (field.is(1)) {
      locate_entries(field.bytes, feature_keys_, found, arena);
    } else if (field.is(2) && (list_keys_.slots() > 1 || options_.closed)) {
      locate_entries(field.bytes, list_keys_, found_lists, arena);
    }
  }
  if (!options_.closed || (found->data() == nullptr && found_lists->data() == nullptr)) return;
  for (const KeyTable* keys : {&feature_keys_, &list_keys_}) {
    for_each_field(record, keys == &feature_keys_ ? 1 : 2, [&](std::string_view map) {
      for_each_field(map, 1, [&](std::string_view bytes) {
        // A key with no value holds nothing that could be lost.
        const MapEntry entry = read_map_entry(bytes, arena);
        if (keys->find(entry.key) == 0 && !entry.value.empty()) fail_unknown_key(entry.key);
      });
    });
  }
}

std::vector<ParsedFeature> Parser::parse(std::span<const std::string_view> records,
                                         const Owner& owner) const {
  Arena arena;
  std::vector<std::string_view> payloads(records.begin(), records.end());
  std::vector<FeatureReader> readers;
  readers.reserve(specs_.size());
  for (const FeatureSpec& spec : specs_) readers.emplace_back(spec, payloads, arena);

  for (size_t row = 0; row < kRecordsAhead; ++row) prefetch_record(records, row);
  std::vector<std::string_view> found((feature_keys_.slots() + list_keys_.slots()) * tile_);
  for (size_t first = 0; first < records.size(); first += tile_) {
    const size_t count = std::min(tile_, records.size() - first);
    // Finding a page costs more than fetching from it, and the CPU can look for several at once.
    for (size_t row = first + tile_; row < std::min(first + 2 * tile_, records.size()); ++row) {
      __builtin_prefetch(records[row].data());
      __builtin_prefetch(records[row].data() + records[row].size());
    }
    std::fill(found.begin(), found.end(), std::string_view());
    for (size_t row = first; row < first + count; ++row) {
      prefetch_record(records, row + kRecordsAhead);
      try {
        if (options_.sealed) payloads[row] = unseal(records[row]);
        locate(payloads[row], &found[row - first], arena);
      } catch (Error& error) {
        error.item = static_cast<int64_t>(row);
        throw;
      }
    }
    for (size_t index = 0; index < readers.size(); ++index) {
      readers[index].read(static_cast<int64_t>(first), {&found[slots_[index] * tile_], count});
    }
  }

  std::vector<ParsedFeature> parsed;
  parsed.reserve(readers.size());
  for (FeatureReader& reader : readers) parsed.push_back(reader.finish());
  const Owner text = own_all({owner, arena.release()});
  for (size_t index = 0; index < specs_.size(); ++index) {
    const FeatureSpec& spec = specs_[index];
    if (spec.kind != Kind::kBytes) continue;
    const std::optional<Column>& filler = spec.padding ? spec.padding : spec.default_value;
    parsed[index].values.set_referents(filler ? own_all({text, filler->referents()}) : text);
  }
  return parsed;
}

}  // namespace feedline
