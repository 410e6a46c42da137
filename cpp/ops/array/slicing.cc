// Parts of a tensor, chosen by position.
#include <algorithm>

#include "ops/array/window.h"
#include "ops/axes.h"

namespace feedline {
namespace {

Window slice(const Call& call, int64_t row) {
  const Shape& shape = call[0].shape(row);
  const Shape begin = per_axis(call[1], row);
  const Shape sizes = per_axis(call[2], row);
  const Shape strides = strides_of(shape);
  const auto refuse = [&] {
    invalid("A slice of size ", sizes, " at ", begin, " does not fit the shape ", shape, ".");
  };
  if (begin.rank() != shape.rank() || sizes.rank() != shape.rank()) refuse();
  Window window;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (begin[axis] < 0 || begin[axis] > shape[axis]) refuse();
    const int64_t room = shape[axis] - begin[axis];
    if (sizes[axis] < -1 || sizes[axis] > room) refuse();
    window.skip(begin[axis] * strides[axis]);
    window.add_axis(sizes[axis] == -1 ? room : sizes[axis], strides[axis]);
  }
  return window;
}

// Python's subscripts. "key" has a letter for each entry, and the bounds are scalar inputs.
class Subscript {
 public:
  explicit Subscript(const Attr& attrs) : key_(attrs["key"].text()) {
    for (const char entry : key_) named_axes_ += entry != kNewAxis && entry != kEllipsis ? 1 : 0;
    if (key_.find(kEllipsis) == std::string::npos) key_ += kEllipsis;
  }

  Columns operator()(const Call& call) const {
    return {take_windows(call, [&](int64_t row) { return window_of(call, row); })};
  }

 private:
  static constexpr char kNewAxis = 'n';
  static constexpr char kEllipsis = '.';
  static constexpr char kIndex = 'i';  // Takes one input.
  // The rest are slices. They take a step, then the start and the stop if they have them.
  static constexpr char kFrom = 'f';
  static constexpr char kUpTo = 'u';
  static constexpr char kBetween = 'b';

  Window window_of(const Call& call, int64_t row) const {
    const Shape& shape = call[0].shape(row);
    if (named_axes_ > shape.rank()) {
      invalid(named_axes_, " indices are too many for the shape ", shape, ".");
    }
    const Shape strides = strides_of(shape);
    Window window;
    int axis = 0;
    size_t input = 1;
    const auto next = [&] { return call[input++].integer(row); };
    for (const char entry : key_) {
      if (entry == kNewAxis) {
        window.add_axis(1, 0);
      } else if (entry == kEllipsis) {
        for (int left = shape.rank() - named_axes_; left > 0; --left, ++axis) {
          window.add_axis(shape[axis], strides[axis]);
        }
      } else if (entry == kIndex) {
        const int64_t index = next();
        if (index < -shape[axis] || index >= shape[axis]) {
          invalid("The index ", index, " is outside axis ", axis, " of the shape ", shape, ".");
        }
        window.skip((index < 0 ? index + shape[axis] : index) * strides[axis]);
        ++axis;
      } else {
        const int64_t step = next();
        const int64_t first = step > 0 ? INT64_MIN : INT64_MAX;
        const int64_t start = entry == kFrom || entry == kBetween ? next() : first;
        const int64_t stop = entry == kUpTo || entry == kBetween ? next() : ~first;
        add_slice(window, start, stop, step, shape[axis], strides[axis]);
        ++axis;
      }
    }
    return window;
  }

  static void add_slice(Window& window, int64_t start, int64_t stop, int64_t step, int64_t size,
                        int64_t stride) {
    if (step == 0) invalid("A slice's step cannot be zero.");
    const int64_t lowest = step > 0 ? 0 : -1;
    const auto place = [&](int64_t bound) {
      return std::clamp(bound < 0 ? bound + size : bound, lowest, size + lowest);
    };
    const int64_t distance = place(stop) - place(start);
    int64_t count = std::max<int64_t>(distance, 0);
    if (step != 1) {
      const bool reaches = step > 0 ? distance > 0 : distance < 0;
      count = reaches ? 1 + (distance - (step > 0 ? 1 : -1)) / step : 0;
    }
    window.skip(place(start) * stride);
    window.add_axis(count, count > 1 ? step * stride : stride);
  }

  std::string key_;
  int named_axes_ = 0;
};

// `count` positions of one axis from `first` on, or one position and no axis if `count` is -1.
Window section(const Shape& shape, int cut_axis, int64_t first, int64_t count) {
  const Shape strides = strides_of(shape);
  Window window;
  window.skip(first * strides[cut_axis]);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axis == cut_axis && count < 0) continue;
    window.add_axis(axis == cut_axis ? count : shape[axis], strides[axis]);
  }
  return window;
}

Kernel make_unstack(const Attr& attrs) {
  return [count = attrs["count"].integer(), wanted = attrs["axis"].integer()](const Call& call) {
    Columns parts;
    for (int64_t part = 0; part < count; ++part) {
      parts.push_back(take_windows(call, [&](int64_t row) {
        const Shape& shape = call[0].shape(row);
        const int axis = axis_below(wanted, shape.rank());
        if (shape[axis] != count) {
          invalid("Cannot unstack axis ", axis, " of the shape ", shape, " into ", count, ".");
        }
        return section(shape, axis, part, -1);
      }));
    }
    return parts;
  };
}

// Where one of `count` parts starts and how long it is. `sizes` may hold one -1, for the rest.
std::pair<int64_t, int64_t> uneven_part(const Column& sizes, int64_t row, int64_t count,
                                        int64_t part, int64_t length) {
  if (sizes.size(row) != count) invalid("Expected ", count, " sizes, not ", sizes.size(row), ".");
  int64_t open = -1;
  int64_t rest = length;
  int64_t first = 0;
  for (int64_t index = 0; index < count; ++index) {
    const int64_t size = integer_at(sizes, row, index);
    if (size == -1 && open < 0) {
      open = index;
      continue;
    }
    if (size < 0 || size > rest) invalid("Cannot split ", size, " from the remaining ", rest, ".");
    rest -= size;
    first += index < part ? size : 0;
  }
  if (open < 0 && rest != 0) invalid("The sizes add up to ", length - rest, ", not ", length, ".");
  return {open >= 0 && open < part ? first + rest : first,
          open == part ? rest : integer_at(sizes, row, part)};
}

// Takes the tensor, the axis and, unless the parts are equal, their sizes.
Kernel make_split(const Attr& attrs) {
  return [count = attrs["count"].integer()](const Call& call) {
    Columns parts;
    for (int64_t part = 0; part < count; ++part) {
      parts.push_back(take_windows(call, [&](int64_t row) {
        const Shape& shape = call[0].shape(row);
        const int axis = axis_below(call[1].integer(row), shape.rank());
        const int64_t length = shape[axis];
        if (call.inputs.size() > 2) {
          const auto [first, size] = uneven_part(call[2], row, count, part, length);
          return section(shape, axis, first, size);
        }
        if (length % count != 0) invalid("Cannot split ", length, " into ", count, " evenly.");
        return section(shape, axis, part * (length / count), length / count);
      }));
    }
    return parts;
  };
}

const Registration kSlice("slice", windowed(slice), {Layout::kAny});
const Registration kSubscript("subscript", make_kernel<Subscript>, {Layout::kAny});
const Registration kUnstack("unstack", make_unstack, {Layout::kAny});
const Registration kSplit("split", make_split, {Layout::kAny});

}  // namespace
}  // namespace feedline
