// Non-maximum suppression: choosing the best of the boxes that overlap.
#include <algorithm>
#include <cmath>
#include <queue>

#include "ops/axes.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

// Intersection over union. Each box is any two opposite corners, as y, x, y, x.
float box_overlap(const float* a, const float* b) {
  float shared = 1;
  float a_area = 1;
  float b_area = 1;
  for (int axis = 0; axis < 2; ++axis) {
    const auto [a_low, a_high] = std::minmax(a[axis], a[axis + 2]);
    const auto [b_low, b_high] = std::minmax(b[axis], b[axis + 2]);
    shared *= std::max(std::min(a_high, b_high) - std::max(a_low, b_low), 0.0F);
    a_area *= a_high - a_low;
    b_area *= b_high - b_low;
  }
  return a_area > 0 && b_area > 0 ? shared / (a_area + b_area - shared) : 0;
}

struct ScoredBox {
  bool operator<(const ScoredBox& other) const {
    return score != other.score ? score < other.score : index > other.index;
  }

  int32_t index;
  float score;
  size_t rivals_seen = 0;  // Its score has been lowered for so many of the chosen boxes.
};

struct Suppression {
  std::vector<ScoredBox> choose(const float* boxes, std::span<const float> scores) const {
    std::priority_queue<ScoredBox> waiting;
    for (size_t at = 0; at < scores.size(); ++at) {
      if (scores[at] > least_score) waiting.push({static_cast<int32_t>(at), scores[at]});
    }
    std::vector<ScoredBox> chosen;
    while (!waiting.empty() && std::ssize(chosen) < most_boxes) {
      ScoredBox box = waiting.top();
      waiting.pop();
      const float before = box.score;
      for (size_t at = chosen.size(); at > box.rivals_seen && box.score > least_score; --at) {
        const float overlap =
            box_overlap(boxes + int64_t{4} * box.index, boxes + int64_t{4} * chosen[at - 1].index);
        if (sigma > 0) {
          box.score *= std::exp(-0.5F / sigma * overlap * overlap);
        } else if (overlap > most_overlap) {
          box.score = least_score;
        }
      }
      box.rivals_seen = chosen.size();
      if (box.score == before) {
        chosen.push_back(box);
      } else if (box.score > least_score) {
        waiting.push(box);
      }
    }
    return chosen;
  }

  int64_t most_boxes;
  float most_overlap;
  float least_score;
  float sigma;  // If positive, overlaps lower a score instead of ruling a box out.
};

// The inputs are the boxes, their scores, the most to choose, and the other three settings.
Columns suppress_boxes(const Call& call) {
  for (const size_t input : {0, 1, 3}) require_dtype(call[input], DType::kFloat32);
  std::vector<std::vector<ScoredBox>> chosen;
  for (int64_t row = 0; row < call.rows; ++row) {
    if (call[1].shape(row).rank() != 1 || call[0].shape(row) != Shape{call[1].size(row), 4}) {
      invalid("Expected boxes of shape [n, 4] and n scores, but the shapes are ",
              call[0].shape(row), " and ", call[1].shape(row), ".");
    }
    if (call[3].size(row) != 3) invalid("The thresholds must be scalars.");
    const auto* limits = call[3].data<float>(row);
    const Suppression rule{call[2].integer(row), limits[0], limits[1], limits[2]};
    if (rule.most_boxes < 0 ||
        !(rule.most_overlap <= 1 && rule.most_overlap >= 0 && rule.sigma >= 0)) {
      invalid("iou_threshold must be from 0 to 1, and neither the size nor sigma negative.");
    }
    chosen.push_back(rule.choose(call[0].data<float>(row), call[1].items<float>(row)));
  }
  Column indices = allocate_rows(DType::kInt32, call.rows, false,
                                 [&](int64_t row) { return Shape{std::ssize(chosen[row])}; });
  Column scores = allocate_like(DType::kFloat32, indices);
  for (int64_t row = 0; row < call.rows; ++row) {
    for (size_t at = 0; at < chosen[row].size(); ++at) {
      indices.mutable_data<int32_t>(row)[at] = chosen[row][at].index;
      scores.mutable_data<float>(row)[at] = chosen[row][at].score;
    }
  }
  return {indices, scores};
}

const Registration kSuppression("non_max_suppression", stateless(suppress_boxes), {Layout::kAny});

}  // namespace
}  // namespace feedline
