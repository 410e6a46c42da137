// Tensors of random values. Only random_seed reads an element's key: the others are functions of
// their inputs, the first of which is a seed.
#include "ops/axes.h"
#include "ops/math/draws.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace feedline {
namespace {

Kernel make_seed(const Attr& attrs) {
  return [seed = attrs["seed"].integer(),
          seeded = attrs["seeded"].flag()](const Call& call) -> Columns {
    Column seeds = Column::allocate(DType::kInt64, call.rows, {2});
    for (int64_t row = 0; row < call.rows; ++row) {
      seeds.mutable_data<int64_t>(row)[0] = derive_seed(seed, call.inputs, row);
      seeds.mutable_data<uint64_t>(row)[1] = call.keys[row].for_draw(seeded);
    }
    return {seeds};
  };
}

// Has the shapes that the second input gives.
Column allocate_draws(DType dtype, const Call& call) {
  const auto shape_of = [&sizes = call[1]](int64_t row) {
    if (sizes.shape(row).rank() != 1) {
      invalid("A shape must be a vector, not a tensor of shape ", sizes.shape(row), ".");
    }
    return Shape(sizes.integers(row));
  };
  return allocate_rows(dtype, call.rows, call[1].is_constant(), shape_of);
}

template <typename T>
void fill_uniform(const Stream& stream, int bits, std::span<T> values) {
  draw_values(stream, values, [bits](BitsOf<T> word) { return fraction_of<T>(word, bits); });
}

// No more bits than the dtype holds, or rounding could reach 1.
int fraction_bits(DType dtype) {
  if (item_size(dtype) == 2) return dtype == DType::kFloat16 ? 10 : 7;
  return dtype == DType::kFloat32 ? kFractionBits<float> : kFractionBits<double>;
}

template <typename T>
void fill_normal(const Stream& stream, std::span<T> values) {
  fill_uniform(stream, kFractionBits<T>, values);
  const size_t paired = values.size() / 2 * 2;
  // In two loops, so that a wrong guess at one function's branches does not hold up the other.
  for (size_t at = 0; at < paired; at += 2) values[at] = normal_radius(values[at]);
  for (size_t at = 0; at < paired; at += 2) {
    const auto pair = normal_pair(values[at], values[at + 1]);
    values[at] = pair[0];
    values[at + 1] = pair[1];
  }
  if (paired == values.size()) return;
  constexpr size_t kWords = sizeof(T) / 4;
  Philox words = stream.open(paired * kWords / 4);
  for (size_t skipped = 0; skipped < paired * kWords % 4; ++skipped) words.next();
  values.back() = draw_normal_pair<T>(words)[0];
}

template <typename T>
void fill_truncated_normal(const Stream& stream, std::span<T> values) {
  // Each group of values starts at a place of its own, which leaves room for rejected draws.
  constexpr size_t kGroup = 16 / sizeof(T);
  constexpr size_t kBlocksPerValue = 64;
  for (size_t at = 0; at < values.size();) {
    Philox words = stream.open(at * kBlocksPerValue);
    for (const size_t end = std::min(at + kGroup, values.size()); at < end;) {
      for (const T value : draw_normal_pair<T>(words)) {
        if (at < end && std::abs(value) < 2) values[at++] = value;
      }
    }
  }
}

Kernel make_floats(const Attr& attrs) {
  const DType dtype = attrs["dtype"].dtype();
  if (!is_floating(dtype)) invalid("Expected a floating-point dtype, not ", dtype, ".");
  const std::string name = attrs["distribution"].text();
  return
      [dtype, uniform = name == "uniform", normal = name == "normal"](const Call& call) -> Columns {
        Column values = allocate_draws(wide_dtype(dtype), call);
        const auto fill = [&]<typename T>(Type<T>) {
          for (int64_t row = 0; row < call.rows; ++row) {
            const Stream stream(call[0], row);
            const std::span items(values.mutable_data<T>(row), values.size(row));
            if (uniform) {
              fill_uniform(stream, fraction_bits(dtype), items);
            } else if (normal) {
              fill_normal(stream, items);
            } else {
              fill_truncated_normal(stream, items);
            }
          }
        };
        dtype == DType::kFloat64 ? fill(Type<double>()) : fill(Type<float>());
        return {cast(values, dtype)};
      };
}

// Between the third and fourth inputs or, without them, over all values of the dtype.
template <typename Word>
void fill_integers(const Call& call, int64_t row, std::span<Word> values) {
  draw_values(Stream(call[0], row), values, std::identity());
  if (call.inputs.size() < 4 || values.empty()) return;
  const int64_t low = call[2].integer(row);
  const int64_t high = call[3].integer(row);
  if (low >= high)
    invalid("minval must be less than maxval, but they are ", low, " and ", high, ".");
  const Word range = static_cast<Word>(high) - static_cast<Word>(low);
  if (range == 0) invalid("minval and maxval are too far apart for the dtype.");
  for (Word& value : values) value = static_cast<Word>(low) + value % range;
}

Kernel make_integers(const Attr& attrs) {
  const DType dtype = attrs["dtype"].dtype();
  if (!is_integer(dtype) || item_size(dtype) < 4) {
    invalid("Random integers must have 32 or 64 bits, unlike ", dtype, ".");
  }
  return [dtype](const Call& call) -> Columns {
    Column values = allocate_draws(dtype, call);
    for (int64_t row = 0; row < call.rows; ++row) {
      if (item_size(dtype) == 4) {
        fill_integers(call, row, std::span(values.mutable_data<uint32_t>(row), values.size(row)));
      } else {
        fill_integers(call, row, std::span(values.mutable_data<uint64_t>(row), values.size(row)));
      }
    }
    return {values};
  };
}

// Marsaglia and Tsang's method. Saved iterations rely on the order in which it takes the words,
// which is not that of "stateless_gamma".
double draw_gamma(Philox& words, double alpha) {
  if (!(alpha > 0 && std::isfinite(alpha)))
    invalid("alpha must be positive and finite, not ", alpha, ".");
  const double boost = alpha < 1 ? std::pow(1 - draw_uniform<double>(words), 1 / alpha) : 1;
  const double middle = (alpha < 1 ? alpha + 1 : alpha) - 1.0 / 3;
  while (true) {
    const double normal = draw_normal_pair<double>(words)[0];
    const double ratio = std::pow(1 + normal / (3 * std::sqrt(middle)), 3);
    if (ratio > 0 && accepts_gamma(draw_uniform<double>(words), normal, middle, ratio))
      return middle * ratio * boost;
  }
}

// The third input holds the alphas, whose axes follow those of the second.
Columns gamma_draws(const Call& call) {
  const Column alphas = cast(call[2], DType::kFloat64);
  Shape shape(call[1].integers());
  for (const int64_t size : alphas.shape()) shape.push_back(size);
  Column values = Column::allocate(DType::kFloat64, call.rows, shape);
  for (int64_t row = 0; row < call.rows; ++row) {
    Philox words = Stream(call[0], row).open();
    for (int64_t at = 0; at < values.size(); ++at) {
      values.mutable_data<double>(row)[at] =
          draw_gamma(words, alphas.data<double>(row)[at % alphas.size()]);
    }
  }
  return {values};
}

const Registration kSeed("random_seed", make_seed, {Layout::kPacked}, {.keyed = true});
const Registration kFloats("random_floats", make_floats, {Layout::kAny});
const Registration kIntegers("random_integers", make_integers, {Layout::kAny});
const Registration kGamma("random_gamma", stateless(gamma_draws),
                          {Layout::kAny, Layout::kShared, Layout::kUniform});

}  // namespace
}  // namespace feedline
