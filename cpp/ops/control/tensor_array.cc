#include "ops/control/tensor_array.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "base/bytes.h"
#include "ops/op.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

// An immutable list of tensors, some of which may be unwritten. It is a tree, so that a changed
// copy shares all but one path with the original.
class TensorArray final : public Object, public std::enable_shared_from_this<TensorArray> {
 public:
  explicit TensorArray(int64_t size) : size_(size) {}

  int64_t size() const { return size_; }

  // Null if nothing was written there.
  const Column* find(int64_t index) const {
    if (index >> (kBits * levels_) != 0) return nullptr;
    const void* node = root_.get();
    for (int level = levels_; level > 0 && node != nullptr; --level) {
      node = (*static_cast<const Children*>(node))[child_of(index, level)].get();
    }
    return static_cast<const Column*>(node);
  }

  // Only for a copy that is not shared yet.
  void write(int64_t index, Column item) {
    for (; index >> (kBits * levels_) != 0; ++levels_) {
      root_ = std::make_shared<const Children>(Children{std::move(root_)});
    }
    root_ = written(root_.get(), levels_, index, std::move(item));
    size_ = std::max(size_, index + 1);
  }

 private:
  static constexpr int kBits = 3;
  using Node = std::shared_ptr<const void>;  // Children, or at the lowest level a Column.
  using Children = std::array<Node, size_t{1} << kBits>;

  static size_t child_of(int64_t index, int level) {
    return (index >> (kBits * (level - 1))) & ((1 << kBits) - 1);
  }

  static Node written(const void* node, int level, int64_t index, Column item) {
    if (level == 0) return std::make_shared<const Column>(std::move(item));
    auto copy = node == nullptr ? std::make_shared<Children>()
                                : std::make_shared<Children>(*static_cast<const Children*>(node));
    Node& child = (*copy)[child_of(index, level)];
    child = written(child.get(), level - 1, index, std::move(item));
    return copy;
  }

  int64_t size_;
  int levels_ = 0;
  Node root_;
};

using Arrays = std::vector<std::shared_ptr<const TensorArray>>;

const TensorArray* find_array(const Column& column, int64_t row) {
  if (column.dtype() != DType::kVariant || column.size(row) != 1) return nullptr;
  return dynamic_cast<const TensorArray*>(column.data<Handle>(row)->object);
}

const TensorArray& array_at(const Column& column, int64_t row) {
  const TensorArray* array = find_array(column, row);
  if (array == nullptr) invalid("Expected a TensorArray.");
  return *array;
}

Column column_of(Arrays arrays) {
  Column column = Column::allocate(DType::kVariant, std::ssize(arrays), {});
  auto* handles = column.mutable_data<Handle>();
  for (const auto& array : arrays) (handles++)->object = array.get();
  column.set_referents(own_all({arrays.begin(), arrays.end()}));
  return column;
}

void check_index(int64_t index, int64_t limit, const TensorArray& array) {
  if (index < 0 || index >= limit) {
    invalid("The index ", index, " is outside a TensorArray of size ", array.size(), ".");
  }
}

Columns array_new(const Call& call) {
  Arrays arrays;
  for (int64_t row = 0; row < call.rows; ++row) {
    const int64_t size = call[0].integer(row);
    if (size < 0 || size > INT32_MAX) invalid("A TensorArray cannot have the size ", size, ".");
    arrays.push_back(std::make_shared<const TensorArray>(size));
  }
  return {column_of(std::move(arrays))};
}

Columns array_size(const Call& call) {
  Column sizes = Column::allocate(DType::kInt32, call.rows, {});
  for (int64_t row = 0; row < call.rows; ++row) {
    *sizes.mutable_data<int32_t>(row) = static_cast<int32_t>(array_at(call[0], row).size());
  }
  return {sizes};
}

// Takes an array, one index or a vector of them, and an item or a stack of items.
Kernel make_write(const Attr& attrs) {
  return [grows = attrs["grows"].flag()](const Call& call) -> Columns {
    // A copy, so that an item keeps alive nothing that it was computed from.
    const Column values = deep_copy(call[2]);
    Arrays arrays;
    for (int64_t row = 0; row < call.rows; ++row) {
      auto array = std::make_shared<TensorArray>(array_at(call[0], row));
      const std::vector<int64_t> indices = call[1].integers(row);
      const int64_t count = std::ssize(indices);
      Column items = values.slice(row, 1);
      if (call[1].shape(row).rank() > 0) {
        const Shape shape = items.shape();
        if (shape.rank() == 0 || shape[0] != count) {
          invalid("Cannot write a tensor of shape ", shape, " to ", count, " indices.");
        }
        items = items.reshaped(count, shape.from(1));
      }
      for (int64_t item = 0; item < count; ++item) {
        check_index(indices[item], grows ? INT32_MAX : array->size(), *array);
        array->write(indices[item], items.slice(item, 1));
      }
      arrays.push_back(std::move(array));
    }
    return {column_of(std::move(arrays))};
  };
}

// Takes an array and, unless it is to read all of it, one index or a vector of them. Unwritten
// items are zeros. With "concat", the items are joined along their first axis, and not stacked.
class Reader {
 public:
  explicit Reader(const Attr& attrs)
      : dtype_(attrs["dtype"].dtype()),
        blank_(attrs["blank"].shape()),
        blank_is_known_(attrs["blank_is_known"].flag()),
        concat_(attrs["concat"].flag()) {}

  Columns operator()(const Call& call) const {
    std::vector<Selection> selections;
    std::vector<Shape> shapes;
    for (int64_t row = 0; row < call.rows; ++row) {
      selections.push_back(select(call, row));
      const bool single = call.inputs.size() > 1 && call[1].shape(row).rank() == 0;
      shapes.push_back(joined_shape(selections.back(), single));
    }
    Column output = Column::allocate(dtype_, shapes);
    for (int64_t row = 0; row < call.rows; ++row) {
      char* to = output.mutable_data(row);
      const size_t blank_bytes = selections[row].blank.size() * item_size(dtype_);
      for (const Column* item : selections[row].items) {
        if (item != nullptr) copy_bytes(to, item->data(), item->row_bytes());
        if (item == nullptr && blank_bytes > 0) std::memset(to, 0, blank_bytes);
        to += item == nullptr ? blank_bytes : item->row_bytes();
      }
    }
    return {output};
  }

 private:
  struct Selection {
    std::vector<const Column*> items;
    Shape blank;  // Of the unwritten ones.
  };

  Selection select(const Call& call, int64_t row) const {
    const TensorArray& array = array_at(call[0], row);
    std::vector<int64_t> indices;
    if (call.inputs.size() > 1) {
      indices = call[1].integers(row);
    } else {
      indices.resize(array.size());
      std::iota(indices.begin(), indices.end(), 0);
    }
    Selection selection{{}, blank_};
    for (const int64_t index : indices) {
      check_index(index, array.size(), array);
      selection.items.push_back(array.find(index));
    }
    const bool any_blank =
        std::find(selection.items.begin(), selection.items.end(), nullptr) != selection.items.end();
    if (any_blank && !blank_is_known_) selection.blank = first_shape(array);
    return selection;
  }

  static Shape first_shape(const TensorArray& array) {
    for (int64_t index = 0; index < array.size(); ++index) {
      if (const Column* item = array.find(index)) return item->shape();
    }
    invalid("Nothing was written to this TensorArray, and its element_shape is not known.");
  }

  Shape joined_shape(const Selection& selection, bool single) const {
    const auto shape_of = [&selection](const Column* item) -> const Shape& {
      return item == nullptr ? selection.blank : item->shape();
    };
    const Shape& first = selection.items.empty() ? blank_ : shape_of(selection.items[0]);
    const int shared_from = concat_ ? std::min(first.rank(), 1) : 0;
    int64_t length = 0;
    for (const Column* item : selection.items) {
      const Shape& shape = shape_of(item);
      if (item != nullptr && item->dtype() != dtype_) {
        invalid("A TensorArray of ", dtype_, " holds ", item->dtype(), ".");
      }
      if (concat_ && shape.rank() == 0) invalid("Cannot concatenate scalars. Use stack.");
      if (shape.rank() != first.rank() || shape.from(shared_from) != first.from(shared_from)) {
        invalid("Cannot join a TensorArray's items of shapes ", first, " and ", shape, ".");
      }
      length += concat_ ? shape[0] : 1;
    }
    return single ? first : first.from(shared_from).with_leading(length);
  }

  DType dtype_;
  Shape blank_;
  bool blank_is_known_;
  bool concat_;
};

const Registration kNew("array_new", stateless(array_new));
const Registration kSize("array_size", stateless(array_size), {Layout::kAny});
const Registration kWrite("array_write", make_write, {Layout::kAny});
const Registration kRead("array_read", make_kernel<Reader>, {Layout::kAny});

}  // namespace

Column detach_arrays(const Column& variants) {
  Arrays arrays;
  for (int64_t row = 0; row < variants.rows(); ++row) {
    const TensorArray* array = find_array(variants, row);
    if (array == nullptr) return variants;
    arrays.push_back(array->shared_from_this());
  }
  return column_of(std::move(arrays));
}

}  // namespace feedline
