// From keys to values, through a table.
#include <farmhash.h>

#include <bit>

#include "base/bytes.h"
#include "ops/strings/items.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

uint64_t fingerprint(std::string_view bytes) {
  return util::Fingerprint64(bytes.data(), bytes.size());
}

// A string's own bytes, or those that a number is stored in.
std::string_view bytes_of(const Column& column, int64_t row, int64_t index) {
  if (column.dtype() == DType::kString) return column.data<std::string_view>(row)[index];
  const size_t size = item_size(column.dtype());
  return {column.data(row) + index * size, size};
}

// Open addressing, at most half full. It never changes, so any thread may use it.
class Table final : public Object {
 public:
  Table(const Column& keys, const Column& values)
      : keys_(deep_copy(keys)), values_(deep_copy(values)) {
    if (keys.size() != values.size() || keys.size() > INT32_MAX) {
      invalid("A table cannot hold ", keys.size(), " keys with ", values.size(), " values.");
    }
    slots_.resize(std::bit_ceil(static_cast<size_t>(2 * keys.size() + 1)));
    for (int32_t entry = 0; entry < keys.size(); ++entry) insert(entry);
  }

  int64_t size() const { return size_; }

  // `fallback` is one value.
  Column look_up(const Column& keys, const Column& fallback) const {
    if (keys.dtype() != keys_.dtype() || fallback.dtype() != values_.dtype() ||
        fallback.size() != 1) {
      invalid("The table maps ", keys_.dtype(), " to ", values_.dtype(), ", with one default.");
    }
    Column result = allocate_like(values_.dtype(), keys);
    const size_t width = item_size(values_.dtype());
    char* to = result.mutable_data();
    for (int64_t row = 0; row < keys.rows(); ++row) {
      const int64_t count = keys.size(row);
      for (int64_t index = 0; index < count; ++index, to += width) {
        const std::string_view key = bytes_of(keys, row, index);
        const int32_t entry = slots_[slot_for(key, fingerprint(key))].entry;
        copy_bytes(to, entry < 0 ? fallback.data() : values_.data() + entry * width, width);
      }
    }
    result.set_referents(own_all({values_.referents(), fallback.referents()}));
    return result;
  }

 private:
  struct Slot {
    uint32_t tag = 0;  // The hash's upper half, which spares most comparisons of keys.
    int32_t entry = -1;
  };

  // The slot that holds `key`, or else the empty one where it belongs.
  size_t slot_for(std::string_view key, uint64_t hash) const {
    for (size_t probe = hash;; ++probe) {
      const size_t at = probe & (slots_.size() - 1);
      const Slot slot = slots_[at];
      if (slot.entry < 0 || (slot.tag == hash >> 32 && bytes_of(keys_, 0, slot.entry) == key)) {
        return at;
      }
    }
  }

  void insert(int32_t entry) {
    const std::string_view key = bytes_of(keys_, 0, entry);
    const uint64_t hash = fingerprint(key);
    Slot& slot = slots_[slot_for(key, hash)];
    if (slot.entry < 0) {
      slot = {static_cast<uint32_t>(hash >> 32), entry};
      ++size_;
    } else if (bytes_of(values_, 0, slot.entry) != bytes_of(values_, 0, entry)) {
      fail(Code::kFailedPrecondition, "The key ",
           keys_.dtype() == DType::kString ? quote(key) : join_text(keys_.integers()[entry]),
           " is given twice with different values, as entries ", slot.entry, " and ", entry,
           " (counting from 0).");
    }
  }

  Column keys_;
  Column values_;
  std::vector<Slot> slots_;
  int64_t size_ = 0;
};

// Only for eager calls. Takes keys and values, and gives the table and its size.
Columns build_table(const Call& call) {
  auto table = std::make_shared<const Table>(call[0], call[1]);
  Column size = Column::allocate(DType::kInt64, 1, {});
  *size.mutable_data<int64_t>() = table->size();
  return {Column::of_object(std::move(table)), size};
}

Kernel make_lookup(const Attr& attrs) {
  return [handle = attrs["table"].tensor()](const Call& call) -> Columns {
    return {dynamic_cast<const Table&>(*handle.data<Handle>()->object).look_up(call[0], call[1])};
  };
}

const Registration kBuildTable("build_table", stateless(build_table));
const Registration kLookup("table_lookup", make_lookup, {Layout::kAny, Layout::kShared});

}  // namespace
}  // namespace feedline
