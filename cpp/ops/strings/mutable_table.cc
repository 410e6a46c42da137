// Tables that change. Their operations are impure, so each element's run once and in their turn.
#include <algorithm>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"
#include "ops/strings/items.h"

namespace feedline {
namespace {

// The bytes of `count` items. Several strings each follow their length.
void encode(const Column& column, int64_t first, int64_t count, std::string& bytes) {
  if (column.dtype() != DType::kString) {
    const size_t size = item_size(column.dtype());
    bytes.assign(column.data() + first * size, count * size);
    return;
  }
  bytes.clear();
  for (const std::string_view item : column.items<std::string_view>().subspan(first, count)) {
    const size_t size = item.size();
    if (count > 1) bytes.append(reinterpret_cast<const char*>(&size), sizeof size);
    bytes += item;
  }
}

// Each of `groups` has the bytes of `count` items.
Column decoded(DType dtype, const Shape& shape, int64_t count,
               const std::vector<std::string_view>& groups) {
  Column column = Column::allocate(dtype, 1, shape);
  Arena arena;
  char* to = column.mutable_data();
  for (std::string_view bytes : groups) {
    if (dtype != DType::kString) {
      copy_bytes(std::exchange(to, to + bytes.size()), bytes.data(), bytes.size());
      continue;
    }
    for (int64_t item = 0; item < count; ++item, to += item_size(dtype)) {
      const size_t size = count > 1 ? load<size_t>(bytes.data()) : bytes.size();
      bytes.remove_prefix(count > 1 ? sizeof size : 0);
      store(to, arena.copy(bytes.substr(0, size)));
      bytes.remove_prefix(size);
    }
  }
  column.set_referents(arena.release());
  return column;
}

// Each method takes the inputs of one element. Any thread may call them.
class MutableTable final : public Object {
 public:
  MutableTable(DType key_dtype, const Column& fallback)
      : key_dtype_(key_dtype), value_dtype_(fallback.dtype()), value_shape_(fallback.shape()) {}

  // Takes keys and values.
  Columns insert(const Call& call) const {
    if (call[1].shape() != shape_of_values(call[0].shape())) {
      invalid("Keys of shape ", call[0].shape(), " need values of shape ",
              shape_of_values(call[0].shape()), ", not ", call[1].shape(), ".");
    }
    const std::scoped_lock lock(mutex_);
    if (entries_.empty()) entries_.reserve(call[0].size());
    std::string key;
    for (int64_t at = 0; at < call[0].size(); ++at) {
      encode(call[0], at, 1, key);
      encode(call[1], at * width_, width_, entries_[key]);
    }
    return {};
  }

  Columns remove(const Call& call) const {
    const std::scoped_lock lock(mutex_);
    std::string key;
    for (int64_t at = 0; at < call[0].size(); ++at) {
      encode(call[0], at, 1, key);
      entries_.erase(key);
    }
    return {};
  }

  // Takes keys, and one default value or one for each key.
  Columns find(const Call& call) const {
    const Shape shape = shape_of_values(call[0].shape());
    if (call[1].shape() != value_shape_ && call[1].shape() != shape) {
      invalid("The defaults need the shape ", value_shape_, " or ", shape, ".");
    }
    std::vector<std::string> defaults(call[1].shape() == value_shape_ ? 1 : call[0].size());
    for (int64_t at = 0; at < std::ssize(defaults); ++at)
      encode(call[1], at * width_, width_, defaults[at]);
    std::vector<std::string_view> values(call[0].size());
    std::string key;
    const std::scoped_lock lock(mutex_);
    for (int64_t at = 0; at < std::ssize(values); ++at) {
      encode(call[0], at, 1, key);
      const auto found = entries_.find(key);
      values[at] = found != entries_.end() ? found->second : defaults[defaults.size() > 1 ? at : 0];
    }
    return {decoded(value_dtype_, shape, width_, values)};
  }

  Columns size(const Call& /*call*/) const {
    Column size = Column::allocate(DType::kInt64, 1, {});
    const std::scoped_lock lock(mutex_);
    *size.mutable_data<int64_t>() = std::ssize(entries_);
    return {size};
  }

  // Gives keys and values, in an order that depends only on the keys.
  Columns contents(const Call& /*call*/) const {
    const std::scoped_lock lock(mutex_);
    // The first bytes of a key decide most comparisons, without a look at the entry.
    std::vector<std::pair<uint64_t, const std::pair<const std::string, std::string>*>> order;
    order.reserve(entries_.size());
    for (const auto& entry : entries_) {
      uint64_t head = 0;
      entry.first.copy(reinterpret_cast<char*>(&head), sizeof head);
      order.emplace_back(__builtin_bswap64(head), &entry);
    }
    std::ranges::sort(order, [](const auto& a, const auto& b) {
      return a.first != b.first ? a.first < b.first : a.second->first < b.second->first;
    });
    std::vector<std::string_view> keys;
    std::vector<std::string_view> values;
    for (const auto& [head, entry] : order) {
      keys.emplace_back(entry->first);
      values.emplace_back(entry->second);
    }
    const Shape count{std::ssize(keys)};
    return {decoded(key_dtype_, count, 1, keys),
            decoded(value_dtype_, shape_of_values(count), width_, values)};
  }

 private:
  Shape shape_of_values(Shape keys) const {
    for (const int64_t size : value_shape_) keys.push_back(size);
    return keys;
  }

  DType key_dtype_;
  DType value_dtype_;
  Shape value_shape_;
  int64_t width_ = value_shape_.size();
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::string, std::string> entries_;
};

// Only for eager calls. Takes a value, whose dtype and shape all values will have.
Columns new_mutable_table(const Call& call, const Attr& attrs) {
  return {Column::of_object(std::make_shared<const MutableTable>(attrs["keys"].dtype(), call[0]))};
}

Registration table_method(const char* name, Columns (MutableTable::*method)(const Call&) const) {
  const auto make = [method](const Attr& attrs) -> Kernel {
    return [method, handle = attrs["table"].tensor()](const Call& call) {
      return (dynamic_cast<const MutableTable&>(*handle.data<Handle>()->object).*method)(call);
    };
  };
  return {name, make, {Layout::kAny}, {.impure = true}};
}

const Registration kNewMutableTable("new_mutable_table", with_attrs(new_mutable_table));
const Registration kTableInsert = table_method("table_insert", &MutableTable::insert);
const Registration kTableRemove = table_method("table_remove", &MutableTable::remove);
const Registration kTableFind = table_method("table_find", &MutableTable::find);
const Registration kTableSize = table_method("table_size", &MutableTable::size);
const Registration kTableContents = table_method("table_contents", &MutableTable::contents);

}  // namespace
}  // namespace feedline
