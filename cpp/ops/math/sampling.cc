// Random choices among given things. The first input is a seed.
#include <bit>
#include <functional>
#include <numeric>
#include <utility>

#include "base/bytes.h"
#include "ops/math/draws.h"
#include "ops/math/exponential.h"
#include "ops/op.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

Columns shuffle(const Call& call) {
  const Column& input = call[1];
  if (input.size() == 0 || input.shape().rank() == 0) return {input};
  Column result = Column::allocate(input.dtype(), call.rows, input.shape());
  const size_t count = input.shape()[0];
  const size_t piece = input.row_bytes() / count;
  std::vector<uint32_t> words(count);
  std::vector<size_t> order;
  for (int64_t row = 0; row < call.rows; ++row) {
    draw_values(Stream(call[0], row), std::span(words), std::identity());
    const auto chosen = [&](size_t at) {
      const size_t left = count - at;
      // A division of 32 bits is much the quicker one.
      return at + (left > UINT32_MAX ? words[at] : words[at] % static_cast<uint32_t>(left));
    };
    if (piece == item_size(input.dtype())) {
      copy_bytes(result.mutable_data(row), input.data(row), input.row_bytes());
      visit_size(input.dtype(), [&]<typename T>(Type<T>) {
        char* items = result.mutable_data(row);
        for (size_t at = 0; at < count; ++at) {
          char* other = items + chosen(at) * sizeof(T);
          const T item = load<T>(other);
          store(other, load<T>(items + at * sizeof(T)));
          store(items + at * sizeof(T), item);
        }
      });
      continue;
    }
    order.resize(count);
    std::iota(order.begin(), order.end(), 0);
    for (size_t at = 0; at < count; ++at) {
      std::swap(order[at], order[chosen(at)]);
      copy_bytes(result.mutable_data(row) + at * piece, input.data(row) + order[at] * piece, piece);
    }
  }
  return {result};
}

// A logit that is not finite has no weight.
void weigh_logits(const double* logits, double highest, double* __restrict weights, size_t count) {
  for (size_t at = 0; at < count; ++at) {
    const double weight = elementary::exp(logits[at] - highest);
    weights[at] = logits[at] < kInfinite<double> ? weight : 0;
  }
}

// The running totals of the classes' weights.
void accumulate_weights(const double* logits, std::span<double> totals) {
  double highest = -kInfinite<double>;
  for (size_t at = 0; at < totals.size(); ++at) {
    if (logits[at] > highest && logits[at] < kInfinite<double>) highest = logits[at];
  }
  if (std::isinf(highest)) invalid("categorical needs a finite logit in each row.");
  vectorised<&weigh_logits>()(logits, highest, totals.data(), totals.size());
  std::partial_sum(totals.begin(), totals.end(), totals.begin());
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

// Four rounds of the Simon cipher, which permutes the numbers of twice `bits` bits.
class SimonCipher {
 public:
  SimonCipher(int bits, uint64_t first_seed, uint64_t second_seed)
      : bits_(bits), mask_((uint64_t{1} << bits) - 1) {
    keys_ = {498247692 & mask_, first_seed & mask_, second_seed & mask_, 0};
    keys_[3] =
        (0xFFFFFFFD & mask_) ^ keys_[0] ^ rotated(keys_[2], bits - 3) ^ rotated(keys_[2], bits - 4);
  }

  uint64_t operator()(uint64_t number) const {
    uint64_t high = number >> bits_;
    uint64_t low = number & mask_;
    for (const uint64_t key : keys_) {
      high = std::exchange(low, high ^ (rotated(low, 1) & rotated(low, 8)) ^ rotated(low, 2) ^ key);
    }
    return high << bits_ | low;
  }

 private:
  uint64_t rotated(uint64_t word, int by) const {
    return (word << by | word >> (bits_ - by)) & mask_;
  }

  int bits_;
  uint64_t mask_;
  std::array<uint64_t, 4> keys_{};
};

// The further inputs are indices, and the highest index for each.
Columns index_shuffle(const Call& call) {
  if (call[0].shape() != Shape{2} || call[1].shape() != call[2].shape()) {
    invalid("index_shuffle needs a seed of shape [2], and a highest index for each index.");
  }
  for (const Column& input : call.inputs) require_dtype(input, DType::kInt64);
  Column result = Column::allocate(DType::kInt64, call.rows, call[1].shape());
  for (int64_t at = 0; at < call.rows * result.size(); ++at) {
    const int64_t index = call[1].data<int64_t>()[at];
    const int64_t highest = call[2].data<int64_t>()[at];
    if (index < 0 || index > highest)
      invalid("The index ", index, " is not from 0 to ", highest, ".");
    const auto* seed = call[0].data<uint64_t>(at / result.size());
    const auto bits = static_cast<int>(std::bit_width<uint64_t>(highest) + 1) / 2;
    const SimonCipher cipher(std::max(bits, 8), seed[0], seed[1]);
    uint64_t place = cipher(index);
    while (std::cmp_greater(place, highest)) place = cipher(place);
    result.mutable_data<uint64_t>()[at] = place;
  }
  return {result};
}

const Registration kIndexShuffle("index_shuffle", stateless(index_shuffle));
const Registration kShuffle("random_shuffle", stateless(shuffle), {Layout::kAny, Layout::kUniform});
const Registration kCategorical("random_categorical", stateless(categorical),
                                {Layout::kAny, Layout::kUniform, Layout::kShared});

}  // namespace
}  // namespace feedline
