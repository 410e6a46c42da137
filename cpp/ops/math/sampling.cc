// Random choices among given things. The first input is a seed.
#include <limits>
#include <numeric>

#include "base/bytes.h"
#include "ops/math/draws.h"
#include "ops/op.h"
#include "tensor/cast.h"

namespace feedline {
namespace {

Columns shuffle(const Call& call) {
  const Column& input = call[1];
  if (input.size() == 0 || input.shape().rank() == 0) return {input};
  Column result = Column::allocate(input.dtype(), call.rows, input.shape());
  std::vector<size_t> order(input.shape()[0]);
  const size_t piece = input.row_bytes() / order.size();
  for (int64_t row = 0; row < call.rows; ++row) {
    Philox words = Stream(call[0], row).open();
    std::iota(order.begin(), order.end(), 0);
    for (size_t at = 0; at < order.size(); ++at) {
      std::swap(order[at], order[at + words.next() % (order.size() - at)]);
      copy_bytes(result.mutable_data(row) + at * piece, input.data(row) + order[at] * piece, piece);
    }
  }
  return {result};
}

// The running totals of the classes' weights. A logit that is not finite has none.
void accumulate_weights(const double* logits, std::span<double> totals) {
  double highest = -std::numeric_limits<double>::infinity();
  for (size_t at = 0; at < totals.size(); ++at) {
    if (std::isfinite(logits[at])) highest = std::max(highest, logits[at]);
  }
  if (std::isinf(highest)) invalid("categorical needs a finite logit in each row.");
  double total = 0;
  for (size_t at = 0; at < totals.size(); ++at) {
    if (std::isfinite(logits[at])) total += std::exp(logits[at] - highest);
    totals[at] = total;
  }
}

Columns categorical(const Call& call) {
  const Column logits = cast(call[1], DType::kFloat64);
  const Shape& shape = logits.shape();
  if (shape.rank() != 2) invalid("logits must have the shape [batch, classes], not ", shape, ".");
  const int64_t samples = call[2].integer();
  Column result = Column::allocate(DType::kInt64, call.rows, {shape[0], samples});
  if (result.size() == 0) return {result};
  std::vector<double> totals(shape[1]);
  auto* to = result.mutable_data<int64_t>();
  for (int64_t row = 0; row < call.rows; ++row) {
    Philox words = Stream(call[0], row).open();
    for (int64_t batch = 0; batch < shape[0]; ++batch) {
      accumulate_weights(logits.data<double>(row) + batch * shape[1], totals);
      for (int64_t sample = 0; sample < samples; ++sample) {
        const double drawn = draw_uniform<double>(words) * totals.back();
        *to++ = std::upper_bound(totals.begin(), totals.end(), drawn) - totals.begin();
      }
    }
  }
  return {result};
}

const Registration kShuffle("random_shuffle", stateless(shuffle), {Layout::kAny, Layout::kUniform});
const Registration kCategorical("random_categorical", stateless(categorical),
                                {Layout::kAny, Layout::kUniform, Layout::kShared});

}  // namespace
}  // namespace feedline
