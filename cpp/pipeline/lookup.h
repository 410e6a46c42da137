// Elements by their position: what `ds[i]` and a global shuffle read from. Any thread may use it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ops/attr.h"
#include "record/record_table.h"
#include "tensor/block.h"

namespace feedline {

struct Wanted {
  std::vector<int64_t> positions;
  // An element's key is derived from its position and this, as its source would when iterated.
  // Its call is the one that position 0 would have at a "number" stage.
  std::vector<Key> pass_keys;
};

class Lookup : public Object {
 public:
  // An element for each position, in order. One that cannot be read comes as a failed element.
  virtual Run fetch(Wanted wanted) const = 0;
};

// `attrs` has a "kind", that kind's settings, and "inputs" of the same form.
std::shared_ptr<const Lookup> make_lookup(const Attr& attrs);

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

// Takes the tickets of a "global_shuffle" stage, and gives the elements that they stand for. In an
// outage (see stall.h) it throws, and leaves the tickets.
Run redeem_tickets(Run& tickets, const Lookup& lookup);

}  // namespace feedline
