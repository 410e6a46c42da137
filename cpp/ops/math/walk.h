// Goes through a tensor's items in order, and follows the matching place in a smaller tensor: one
// that is broadcast to it, or that it is reduced to.
#pragma once

#include <array>
#include <cstdint>

#include "tensor/shape.h"

namespace feedline {

class Walk {
 public:
  // Forgets the axes.
  void reset() {
    rank_ = 0;
    place_ = 0;
    stride_ = 1;
    axes_[0] = {1, 1, 0};
  }

  // Adds an axis, of a size above zero, outside those so far. The smaller tensor may lack it.
  void add_axis(int64_t size, bool lacked) {
    if (size == 1) return;
    if (rank_ > 0 && (axes_[rank_ - 1].stride == 0) == lacked) {
      axes_[rank_ - 1].size *= size;
    } else {
      axes_[rank_++] = {size, lacked ? 0 : stride_, 0};
    }
    if (!lacked) stride_ *= size;
  }

  void add_broadcast_axes(const Shape& smaller, const Shape& larger) {
    for (int back = 1; back <= larger.rank(); ++back) {
      add_axis(larger[larger.rank() - back],
               back > smaller.rank() || smaller[smaller.rank() - back] == 1);
    }
  }

  // The index of the current item's match in the smaller tensor.
  int64_t place() const { return place_; }
  // How many items from here on match that one place, or else that and the following places.
  int64_t run() const { return axes_[0].size - axes_[0].index; }
  bool stays() const { return axes_[0].stride == 0; }

  // At the start of a run, how many runs come in a line, and otherwise 1. If one stays, each
  // matches the next place. If not, all match the same places.
  int64_t runs() const {
    return rank_ > 1 && axes_[0].index == 0 ? axes_[1].size - axes_[1].index : 1;
  }

  // The size of the smaller tensor if the walk just goes through it again and again, or else 0.
  int64_t period() const {
    return rank_ > 0 && rank_ <= 2 && axes_[rank_ - 1].stride == 0 ? stride_ : 0;
  }

  // By at most run().
  void advance(int64_t count) { advance_from(0, count); }
  // By at most runs() whole runs.
  void advance_runs(int64_t count) { advance_from(1, count); }

 private:
  void advance_from(int first_axis, int64_t count) {
    for (int at = first_axis; at < rank_; ++at, count = 1) {
      Axis& axis = axes_[at];
      axis.index += count;
      place_ += count * axis.stride;
      if (axis.index < axis.size) return;
      place_ -= axis.size * axis.stride;
      axis.index = 0;
    }
  }

  struct Axis {
    int64_t size;
    int64_t stride;
    int64_t index;
  };

  int rank_ = 0;
  int64_t place_ = 0;
  int64_t stride_ = 1;
  // Innermost first, with one to spare for rows. Neighbours that are alike become one.
  std::array<Axis, Shape::kMaxRank + 1> axes_{{{1, 1, 0}}};
};

}  // namespace feedline
