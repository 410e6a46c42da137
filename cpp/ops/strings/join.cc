// Operations that join strings.
#include <algorithm>

#include "ops/strings/items.h"
#include "ops/strings/lists.h"

namespace feedline {
namespace {

Columns join(const Call& call, const Attr& attrs) {
  const std::string separator = attrs["separator"].text();
  std::vector<Shape> shapes(call.rows);
  for (int64_t row = 0; row < call.rows; ++row) {
    for (const Column& input : call.inputs) {
      const Shape& shape = input.shape(row);
      if (shapes[row].rank() == 0) shapes[row] = shape;
      if (shape.rank() != 0 && shape != shapes[row]) {
        invalid("join needs scalars or one shape, but found ", shapes[row], " and ", shape, ".");
      }
    }
  }
  Arena arena;
  Column result = Column::allocate(DType::kString, shapes);
  for (int64_t row = 0; row < call.rows; ++row) {
    for (int64_t item = 0; item < result.size(row); ++item) {
      result.mutable_data<std::string_view>(row)[item] =
          joined(std::ssize(call.inputs), separator, arena, [&](int64_t index) {
            const Column& input = call[index];
            return input.data<std::string_view>(row)[input.shape(row).rank() == 0 ? 0 : item];
          });
    }
  }
  result.set_referents(arena.release());
  return {result};
}

// Some of a shape's axes, to be counted through with the one that was added first going fastest.
struct AxisCounter {
  void add(const Shape& shape, int axis) {
    sizes.push_back(shape[axis]);
    strides.push_back(shape.from(axis + 1).size());
  }
  int64_t offset(int64_t position) const {
    int64_t offset = 0;
    for (int axis = 0; axis < sizes.rank(); position /= sizes[axis++]) {
      offset += position % sizes[axis] * strides[axis];
    }
    return offset;
  }

  Shape sizes;
  Shape strides;
};

struct Reduction {
  // Null `axes` are all of them.
  Reduction(const Shape& shape, const std::vector<int64_t>* axes, bool keep_dims) {
    const int rank = shape.rank();
    std::array<bool, Shape::kMaxRank> is_reduced{};
    for (int64_t at = 0; at < (axes != nullptr ? std::ssize(*axes) : rank); ++at) {
      const int64_t given = axes != nullptr ? (*axes)[at] : rank - 1 - at;
      const int64_t axis = given < 0 ? given + rank : given;
      if (axis < 0 || axis >= rank) invalid("The shape ", shape, " has no axis ", given, ".");
      if (std::exchange(is_reduced[axis], true)) invalid("Axis ", axis, " is named twice.");
      reduced.add(shape, static_cast<int>(axis));
    }
    for (int axis = 0; axis < rank; ++axis) {
      if (!is_reduced[rank - 1 - axis]) kept.add(shape, rank - 1 - axis);
      if (!is_reduced[axis] || keep_dims) result.push_back(is_reduced[axis] ? 1 : shape[axis]);
    }
  }

  AxisCounter reduced;
  AxisCounter kept;
  Shape result;
};

// A second input gives the axes.
Columns reduce_join(const Call& call, const Attr& attrs) {
  const std::string separator = attrs["separator"].text();
  const bool keep_dims = attrs["keepdims"].flag();
  const bool has_axes = call.inputs.size() > 1;
  const std::vector<int64_t> axes = has_axes ? call[1].integers() : std::vector<int64_t>();
  Arena arena;
  std::vector<Shape> shapes;
  std::vector<std::string_view> strings;
  for (int64_t row = 0; row < call.rows; ++row) {
    const Reduction plan(call[0].shape(row), has_axes ? &axes : nullptr, keep_dims);
    const auto* parts = call[0].data<std::string_view>(row);
    shapes.push_back(plan.result);
    for (int64_t item = 0; item < plan.result.size(); ++item) {
      const int64_t first = plan.kept.offset(item);
      strings.push_back(joined(plan.reduced.sizes.size(), separator, arena, [&](int64_t index) {
        return parts[first + plan.reduced.offset(index)];
      }));
    }
  }
  Column result = Column::allocate(DType::kString, shapes);
  std::copy(strings.begin(), strings.end(), result.mutable_data<std::string_view>());
  result.set_referents(arena.release());
  return {result};
}

// Takes Lists of strings.
Columns join_lists(const Call& call, const Attr& attrs) {
  const std::string separator = attrs["separator"].text();
  Arena arena;
  ListRows<std::string_view> result;
  for (int64_t row = 0; row < call.rows; ++row) {
    const Lists lists(call.inputs, row);
    for (int64_t list = 0; list < lists.count(); ++list) {
      const auto parts = lists.at<std::string_view>(list);
      result.items.push_back(
          joined(std::ssize(parts), separator, arena, [&](int64_t at) { return parts[at]; }));
    }
    result.end_row();
  }
  return {result.finish(DType::kString, arena.release())[0]};
}

const Registration kJoin("string_join", with_attrs(join), {Layout::kAny});
const Registration kReduceJoin("reduce_join", with_attrs(reduce_join),
                               {Layout::kAny, Layout::kShared});
const Registration kJoinLists("join_string_lists", with_attrs(join_lists), {Layout::kAny});

}  // namespace
}  // namespace feedline
