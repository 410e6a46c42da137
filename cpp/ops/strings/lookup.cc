// From keys to values, through a table.
#include <farmhash.h>

#include <array>

#include "base/short_bytes.h"
#include "ops/strings/items.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

// One row's items as bytes: a string's own, or those that a number is stored in.
struct ItemBytes {
  explicit ItemBytes(const Column& column, int64_t row = 0)
      : data(column.data(row)),
        size(item_size(column.dtype())),
        are_strings(column.dtype() == DType::kString) {}

  std::string_view operator[](int64_t index) const {
    if (are_strings) return reinterpret_cast<const std::string_view*>(data)[index];
    return {data + index * size, size};
  }

  // An item in one word. A number or a short string is all there, so no other has the same code.
  // A longer string is hashed.
  uint64_t code(int64_t index) const {
    const std::string_view item = (*this)[index];
    if (!are_strings) return load_short(item.data(), item.size());
    if (item.size() < 8) return load_short(item.data(), item.size()) | uint64_t{item.size()} << 56;
    return util::Fingerprint64(item.data(), item.size()) | kHashed;
  }
  bool is_hashed(uint64_t code) const { return are_strings && code >= kHashed; }

  static constexpr uint64_t kHashed = uint64_t{1} << 63;

  const char* data;
  size_t size;
  bool are_strings;
};

// Open addressing, less than half full. It never changes, so any thread may use it.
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
    buckets_.resize(keys.size() / 2 + 1);
    for_each_key(keys_, 0, [&](int64_t entry, uint64_t code, int32_t found) {
      insert(static_cast<int32_t>(entry), code, found);
    });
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
    const std::array sources = {fallback.data(), values_.data()};
    char* to = result.mutable_data();
    for (int64_t row = 0; row < keys.rows(); ++row) {
      for_each_key(keys, row, [&](int64_t /*index*/, uint64_t /*code*/, int32_t entry) {
        // Without a branch, since unknown keys fall at random.
        copy_bytes(to, sources[entry >= 0] + std::max(entry, 0) * width, width);
        to += width;
      });
    }
    result.set_referents(own_all({values_.referents(), fallback.referents()}));
    return result;
  }

 private:
  // One cache line. Comparing all its codes is quicker than guessing where a search will end.
  struct alignas(64) Bucket {
    static constexpr int kSlots = 5;

    std::array<uint64_t, kSlots> codes{};
    std::array<int32_t, kSlots> entries = {-1, -1, -1, -1, -1};
    int16_t filled = 0;
    bool overflows = false;  // A key that belongs here, or earlier, lies further on.
  };

  size_t home_of(uint64_t code) const {
    return (derive_key(0, code) >> 32) * buckets_.size() >> 32;
  }
  size_t after(size_t bucket) const { return bucket + 1 == buckets_.size() ? 0 : bucket + 1; }

  // Calls `visit(index, code, entry)` for each key of a row. An unknown key has the entry -1.
  template <typename Visit>
  [[gnu::flatten]] void for_each_key(const Column& column, int64_t row, const Visit& visit) const {
    const ItemBytes keys(column, row);
    // Asking for many buckets before looking at any lets the waits for memory overlap.
    std::array<std::pair<uint64_t, size_t>, 32> searches;
    for (int64_t first = 0; first < column.size(row); first += std::ssize(searches)) {
      const int64_t count = std::min(column.size(row) - first, std::ssize(searches));
      for (int64_t at = 0; at < count; ++at) {
        const uint64_t code = keys.code(first + at);
        searches[at] = {code, home_of(code)};
        __builtin_prefetch(&buckets_[searches[at].second]);
      }
      for (int64_t at = 0; at < count; ++at) {
        const auto [code, home] = searches[at];
        visit(first + at, code, find(keys, first + at, code, home));
      }
    }
  }

  int32_t find(const ItemBytes& keys, int64_t index, uint64_t code, size_t at) const {
    for (;; at = after(at)) {
      const Bucket& bucket = buckets_[at];
      int32_t found = -1;
      for (int slot = 0; slot < Bucket::kSlots; ++slot) {
        found &= bucket.entries[slot] | -static_cast<int32_t>(bucket.codes[slot] != code);
      }
      if (keys.is_hashed(code) && found >= 0) found = find_hashed(bucket, keys[index], code, found);
      if ((found & -static_cast<int32_t>(bucket.overflows)) >= 0) return found;
    }
  }

  // `guess` is right unless two keys have one hash.
  int32_t find_hashed(const Bucket& bucket, std::string_view key, uint64_t code,
                      int32_t guess) const {
    const auto* keys = keys_.data<std::string_view>();
    if (keys[guess] == key) return guess;
    for (int slot = 0; slot < bucket.filled; ++slot) {
      if (bucket.codes[slot] == code && keys[bucket.entries[slot]] == key)
        return bucket.entries[slot];
    }
    return -1;
  }

  void insert(int32_t entry, uint64_t code, int32_t found) {
    if (found >= 0) return require_same_values(found, entry);
    size_t at = home_of(code);
    for (; buckets_[at].filled == Bucket::kSlots; at = after(at)) buckets_[at].overflows = true;
    Bucket& bucket = buckets_[at];
    bucket.codes[bucket.filled] = code;
    bucket.entries[bucket.filled++] = entry;
    ++size_;
  }

  [[gnu::noinline]] void require_same_values(int32_t first, int32_t entry) const {
    if (ItemBytes(values_)[first] == ItemBytes(values_)[entry]) return;
    fail(Code::kFailedPrecondition, "The key ",
         keys_.dtype() == DType::kString ? quote(ItemBytes(keys_)[entry])
                                         : join_text(keys_.integers()[entry]),
         " is given twice with different values, as entries ", first, " and ", entry,
         " (counting from 0).");
  }

  Column keys_;
  Column values_;
  std::vector<Bucket> buckets_;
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
