// Operations that join strings.
#include <algorithm>
#include <numeric>

#include "ops/axes.h"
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
  StringWriter out;
  Column result = Column::allocate(DType::kString, shapes);
  struct Operand {
    const std::string_view* items;
    int64_t step;  // Zero for a scalar.
  };
  std::vector<Operand> operands(call.inputs.size());
  auto* to = result.mutable_data<std::string_view>();
  for (int64_t row = 0; row < call.rows; ++row) {
    for (size_t at = 0; at < operands.size(); ++at) {
      operands[at] = {call[at].data<std::string_view>(row), call[at].shape(row).rank() > 0};
    }
    for (int64_t item = 0, count = result.size(row); item < count; ++item) {
      *to++ = joined(
          std::ssize(operands), separator, out,
          [item, of = operands.data()](int64_t at) { return of[at].items[item * of[at].step]; });
    }
  }
  result.set_referents(out.release());
  return {result};
}

// Some of a shape's axes, to be counted through with the one that was added first going fastest.
struct AxisCounter {
  void add(const Shape& shape, int axis) {
    sizes.push_back(shape[axis]);
    strides.push_back(shape.from(axis + 1).size());
  }
  // Of each position, in turn.
  std::vector<int64_t> offsets() const {
    std::vector<int64_t> offsets(sizes.size());
    int64_t known = 1;
    for (int axis = 0; axis < sizes.rank() && !offsets.empty(); known *= sizes[axis++]) {
      for (int64_t at = known; at < known * sizes[axis]; ++at) {
        offsets[at] = offsets[at - known] + strides[axis];
      }
    }
    return offsets;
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
  StringWriter out;
  std::vector<Shape> shapes;
  ItemBuffer<std::string_view> strings;
  for (int64_t row = 0; row < call.rows; ++row) {
    const Reduction plan(call[0].shape(row), has_axes ? &axes : nullptr, keep_dims);
    const auto* parts = call[0].data<std::string_view>(row);
    shapes.push_back(plan.result);
    if (plan.result.size() == 0) continue;
    const std::vector<int64_t> offsets = plan.reduced.offsets();
    for (const int64_t first : plan.kept.offsets()) {
      strings.push_back(joined(std::ssize(offsets), separator, out,
                               [&](int64_t index) { return parts[first + offsets[index]]; }));
    }
  }
  Column result = Column::allocate(DType::kString, shapes);
  std::copy(strings.begin(), strings.end(), result.mutable_data<std::string_view>());
  result.set_referents(out.release());
  return {result};
}

// Takes Lists of strings.
Columns join_lists(const Call& call, const Attr& attrs) {
  const std::string separator = attrs["separator"].text();
  StringWriter out;
  ListRows<std::string_view> result;
  for (int64_t row = 0; row < call.rows; ++row) {
    const Lists lists(call.inputs, row);
    for (int64_t list = 0; list < lists.count(); ++list) {
      const auto parts = lists.at<std::string_view>(list);
      result.items.push_back(
          joined(std::ssize(parts), separator, out, [&](int64_t at) { return parts[at]; }));
    }
    result.end_row();
  }
  return {result.finish(DType::kString, out.release())[0]};
}

// Takes strings, the int64 segments of their first axes, and the number of segments.
Columns join_segments(const Call& call, const Attr& attrs) {
  const std::string separator = attrs["separator"].text();
  StringWriter out;
  Column result = allocate_rows(DType::kString, call.rows, false, [&](int64_t row) {
    const Shape& shape = call[0].shape(row);
    const Shape& leading = call[1].shape(row);
    if (std::mismatch(leading.begin(), leading.end(), shape.begin(), shape.end()).first !=
        leading.end()) {
      invalid("The ids' shape ", leading, " is not the start of the strings' shape ", shape, ".");
    }
    return shape.from(leading.rank()).with_leading(call[2].integer(row));
  });
  auto* to = result.mutable_data<std::string_view>();
  ItemBuffer<const std::string_view*> room;
  for (int64_t row = 0; row < call.rows; ++row) {
    const auto ids = call[1].items<int64_t>(row);
    const int64_t count = result.shape(row)[0];
    const int64_t piece = result.shape(row).from(1).size();
    // A counting sort, after which each segment's start has moved on to its end.
    std::vector<int64_t> places(count + 1);
    for (const int64_t id : ids) {
      if (id < 0 || id >= count) invalid("The id ", id, " is not one of ", count, " segments.");
      ++places[id + 1];
    }
    std::partial_sum(places.begin(), places.end(), places.begin());
    room.clear();
    const std::string_view** const sorted = room.extend(ids.size());
    const auto* strings = call[0].data<std::string_view>(row);
    for (const int64_t id : ids) sorted[places[id]++] = std::exchange(strings, strings + piece);
    for (int64_t id = 0, start = 0; id < count; start = places[id++]) {
      for (int64_t item = 0; item < piece; ++item) {
        *to++ = joined(places[id] - start, separator, out,
                       [&](int64_t at) { return sorted[start + at][item]; });
      }
    }
  }
  result.set_referents(out.release());
  return {result};
}

const Registration kJoinSegments("join_segments", with_attrs(join_segments), {Layout::kAny});
const Registration kJoin("string_join", with_attrs(join), {Layout::kAny});
const Registration kReduceJoin("reduce_join", with_attrs(reduce_join),
                               {Layout::kAny, Layout::kShared});
const Registration kJoinLists("join_string_lists", with_attrs(join_lists), {Layout::kAny});

}  // namespace
}  // namespace feedline
