// From keys to values, through a table.
#include <farmhash.h>

#include <bit>

#include "base/short_bytes.h"
#include "ops/strings/items.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

// A string's own bytes, or those that a number is stored in.
std::string_view bytes_of(const Column& column, int64_t row, int64_t index) {
  if (column.dtype() == DType::kString) return column.data<std::string_view>(row)[index];
  const size_t size = item_size(column.dtype());
  return {column.data(row) + index * size, size};
}

// A key in one word. A number or a short string is all there, so no other key has the same code.
// A longer string is hashed, and marked as such.
constexpr uint64_t kHashed = uint64_t{1} << 63;

uint64_t code_of(const Column& column, int64_t row, int64_t index) {
  const std::string_view key = bytes_of(column, row, index);
  if (column.dtype() != DType::kString) return load_short(key.data(), key.size());
  if (key.size() < 8) return load_short(key.data(), key.size()) | uint64_t{key.size()} << 56;
  return util::Fingerprint64(key.data(), key.size()) | kHashed;
}

// Open addressing, at most half full. It never changes, so any thread may use it.
class Table final : public Object {
 public:
  Table(const Column& keys, const Column& values)
      : keys_(deep_copy(keys)), values_(deep_copy(values)) {
    if (keys.size() != values.size() || keys.size() > INT32_MAX) {
      invalid("A table cannot hold ", keys.size(), " keys with ", values.size(), " values.");
    }
    if (keys.dtype() != DType::kString && item_size(keys.dtype()) > sizeof(uint64_t)) {
      invalid("A table cannot have keys of ", keys.dtype(), ".");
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
      // Asking for many slots before looking at any lets the waits for memory overlap.
      std::array<uint64_t, 64> codes;
      for (int64_t first = 0; first < keys.size(row); first += std::ssize(codes)) {
        const int64_t count = std::min(keys.size(row) - first, std::ssize(codes));
        for (int64_t at = 0; at < count; ++at) {
          codes[at] = code_of(keys, row, first + at);
          __builtin_prefetch(&slots_[home_of(codes[at])]);
        }
        for (int64_t at = 0; at < count; ++at, to += width) {
          const int32_t entry = slots_[slot_for(codes[at], keys, row, first + at)].entry;
          copy_bytes(to, entry < 0 ? fallback.data() : values_.data() + entry * width, width);
        }
      }
    }
    result.set_referents(own_all({values_.referents(), fallback.referents()}));
    return result;
  }

 private:
  struct [[gnu::packed]] Slot {
    uint64_t code = 0;
    int32_t entry = -1;
  };

  size_t home_of(uint64_t code) const { return derive_key(0, code) & (slots_.size() - 1); }

  // The slot that holds a key with that code, or else the empty one where it belongs.
  size_t slot_for(uint64_t code, const Column& keys, int64_t row, int64_t index) const {
    const bool is_whole = keys.dtype() != DType::kString || code < kHashed;
    for (size_t at = home_of(code);; at = (at + 1) & (slots_.size() - 1)) {
      const Slot slot = slots_[at];
      if (slot.entry < 0) return at;
      if (slot.code == code &&
          (is_whole || bytes_of(keys_, 0, slot.entry) == bytes_of(keys, row, index)))
        return at;
    }
  }

  void insert(int32_t entry) {
    const std::string_view key = bytes_of(keys_, 0, entry);
    const uint64_t code = code_of(keys_, 0, entry);
    Slot& slot = slots_[slot_for(code, keys_, 0, entry)];
    if (slot.entry < 0) {
      slot = {code, entry};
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
