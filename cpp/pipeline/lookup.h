// Elements by their position: what `ds[i]` and a global shuffle read from. Any thread may use it.
//
// A stage that can find an element by its position registers a lookup in its own file.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/registry.h"
#include "ops/attr.h"
#include "record/record_table.h"
#include "tensor/block.h"

namespace feedline {

struct Wanted {
  uint64_t key_at(size_t at) const { return derive_key(epoch_keys[at], positions[at]); }

  std::vector<int64_t> positions;
  // An element's key is derived from its position and this, as its source would when iterated.
  // Its call is the one that position 0 would have at a "number" stage.
  std::vector<Key> epoch_keys;
};

class Lookup : public Object {
 public:
  // An element for each position, in order. One that cannot be read comes as a failed element.
  virtual Run fetch(Wanted wanted) const = 0;
};

// The same as a function.
using Fetch = std::function<Run(Wanted wanted)>;
using LookupRegistration = Registered<Fetch (*)(const Attr&)>;

// `attrs` has a "kind", that kind's settings, and "inputs" of the same form.
std::shared_ptr<const Lookup> make_lookup(const Attr& attrs);
std::vector<Fetch> input_lookups(const Attr& attrs);

// The last part that starts at or before `position`, so never an empty one.
inline size_t part_at(const std::vector<int64_t>& starts, int64_t position) {
  return std::upper_bound(starts.begin(), starts.end(), position) - starts.begin() - 1;
}

// Sealed records (see record/frame.h).
class RecordLookup final : public Lookup {
 public:
  // Only before it is shared.
  void add(IndexedPath file, FileIndex index);

  const RecordTable& table() const { return *table_; }
  Run fetch(Wanted wanted) const override;

 private:
  std::shared_ptr<RecordTable> table_ = std::make_shared<RecordTable>();
  std::vector<const std::string*> paths_;
};

// Replaces the placeholders of a "global_shuffle" stage with the elements that they stand for. For
// a transient error it throws, and leaves the placeholders.
Run fetch_shuffled(Run& placeholders, const Lookup& lookup);

}  // namespace feedline
