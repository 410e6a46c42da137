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

// A string's own bytes, or those that a number is stored in.
std::string stored_item(const Column& column, int64_t index) {
  if (column.dtype() == DType::kString) return std::string(column.data<std::string_view>()[index]);
  const size_t size = item_size(column.dtype());
  return {column.data() + index * size, size};
}

Column column_of(DType dtype, const Shape& shape, const std::vector<const std::string*>& items) {
  Column column = Column::allocate(dtype, 1, shape);
  Arena arena;
  char* to = column.mutable_data();
  for (const std::string* item : items) {
    dtype == DType::kString ? store(to, arena.copy(*item))
                            : copy_bytes(to, item->data(), item->size());
    to += item_size(dtype);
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
    for (int64_t key = 0, item = 0; key < call[0].size(); ++key) {
      Value& value = entries_[stored_item(call[0], key)];
      value.resize(value_shape_.size());
      for (std::string& part : value) part = stored_item(call[1], item++);
    }
    return {};
  }

  Columns remove(const Call& call) const {
    const std::scoped_lock lock(mutex_);
    for (int64_t key = 0; key < call[0].size(); ++key) entries_.erase(stored_item(call[0], key));
    return {};
  }

  // Takes keys, and one default value or one for each key.
  Columns find(const Call& call) const {
    const Shape shape = shape_of_values(call[0].shape());
    if (call[1].shape() != value_shape_ && call[1].shape() != shape) {
      invalid("The defaults need the shape ", value_shape_, " or ", shape, ".");
    }
    Value defaults;
    for (int64_t at = 0; at < call[1].size(); ++at) defaults.push_back(stored_item(call[1], at));
    std::vector<const std::string*> items;
    const std::scoped_lock lock(mutex_);
    for (int64_t key = 0; key < call[0].size(); ++key) {
      const auto found = entries_.find(stored_item(call[0], key));
      for (int64_t part = 0; part < value_shape_.size(); ++part) {
        items.push_back(found == entries_.end() ? &defaults[items.size() % defaults.size()]
                                                : &found->second[part]);
      }
    }
    return {column_of(value_dtype_, shape, items)};
  }

  Columns size(const Call& /*call*/) const {
    Column size = Column::allocate(DType::kInt64, 1, {});
    const std::scoped_lock lock(mutex_);
    *size.mutable_data<int64_t>() = std::ssize(entries_);
    return {size};
  }

  // Gives keys and values, in an order that depends only on the keys.
  Columns contents(const Call& /*call*/) const {
    std::vector<const std::string*> keys;
    std::vector<const std::string*> items;
    const std::scoped_lock lock(mutex_);
    for (const auto& entry : entries_) keys.push_back(&entry.first);
    std::ranges::sort(keys, [](const auto* a, const auto* b) { return *a < *b; });
    for (const std::string* key : keys) {
      for (const std::string& part : entries_.at(*key)) items.push_back(&part);
    }
    const Shape count{std::ssize(keys)};
    return {column_of(key_dtype_, count, keys),
            column_of(value_dtype_, shape_of_values(count), items)};
  }

 private:
  using Value = std::vector<std::string>;

  Shape shape_of_values(Shape keys) const {
    for (const int64_t size : value_shape_) keys.push_back(size);
    return keys;
  }

  DType key_dtype_;
  DType value_dtype_;
  Shape value_shape_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::string, Value> entries_;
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
