// Distributions that have parameters. They are sampled by the published methods, from the same
// Philox words as in TensorFlow, so that a stateless seed gives the same values.
#include <algorithm>
#include <cmath>

#include "ops/math/draws.h"
#include "tensor/cast.h"

namespace feedline {
namespace {

// The blocks that are set aside for each value, so that rejections do not shift the next one.
constexpr uint64_t kBlocksPerDraw = 256;

// A block makes two values, and the second is used first.
class Variates {
 public:
  Variates(const Stream& stream, uint64_t first_block) : words_(stream.open(first_block)) {}

  double uniform() {
    if (uniforms_left_ == 0)
      uniforms_ = {draw_uniform<double>(words_), draw_uniform<double>(words_)};
    return uniforms_[uniforms_left_ ^= 1];
  }
  double normal() {
    if (normals_left_ == 0) normals_ = draw_normal_pair<double>(words_);
    return normals_[normals_left_ ^= 1];
  }

 private:
  Philox words_;
  std::array<double, 2> uniforms_{};
  std::array<double, 2> normals_{};
  int uniforms_left_ = 0;
  int normals_left_ = 0;
};

double log_factorial(double number) {
  int sign = 0;
  return ::lgamma_r(number + 1, &sign);
}

// Gives value number `index` of a stream.
using Sampler = double (*)(const Stream& stream, uint64_t index, double first, double second);

// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000).
double sample_gamma(const Stream& stream, uint64_t index, double alpha, double /*unused*/) {
  if (!(alpha > 0 && std::isfinite(alpha))) {
    invalid("alpha must be positive and finite, not ", alpha, ".");
  }
  Variates draws(stream, index * kBlocksPerDraw);
  if (alpha == 1) return -std::log1p(-draws.uniform());
  const double middle = (alpha < 1 ? alpha + 1 : alpha) - 1.0 / 3;
  while (true) {
    const double normal = draws.normal();
    const double root = 1 + normal / (3 * std::sqrt(middle));
    if (root <= 0) continue;
    const double ratio = root * root * root;
    if (accepts_gamma(draws.uniform(), normal, middle, ratio)) {
      return middle * ratio * (alpha < 1 ? std::pow(draws.uniform(), 1 / alpha) : 1);
    }
  }
}

// Hormann's transformed rejection with a squeeze (1993), for a mean of at least 10.
struct TransformedRejection {
  template <typename LogProbability>
  double sample(Variates& draws, double highest, const LogProbability& log_probability) const {
    while (true) {
      const double u = draws.uniform() - 0.5;
      const double v = draws.uniform();
      const double to_edge = 0.5 - std::abs(u);
      const double value = std::floor((2 * a / to_edge + b) * u + centre);
      if (to_edge >= 0.07 && v <= squeeze) return value;
      if (value < 0 || value > highest) continue;
      const double hat = scale / (a / (to_edge * to_edge) + b);
      if (std::log(v * hat) <= log_probability(value)) return value;
    }
  }

  double a;
  double b;
  double centre;
  double squeeze;
  double scale;
};

double sample_poisson(const Stream& stream, uint64_t index, double rate, double /*unused*/) {
  if (!(rate >= 0 && std::isfinite(rate))) {
    invalid("lam must be finite and not negative, unlike ", rate, ".");
  }
  Variates draws(stream, index * kBlocksPerDraw);
  if (rate < 10) {  // Knuth's method
    const double limit = std::exp(-rate);
    int events = 0;
    for (double product = draws.uniform(); product > limit; product *= draws.uniform()) ++events;
    return events;
  }
  const double b = 0.931 + 2.53 * std::sqrt(rate);
  const TransformedRejection method{-0.059 + 0.02483 * b, b, rate + 0.43, 0.9277 - 3.6224 / (b - 2),
                                    1.1239 + 1.1328 / (b - 3.4)};
  return method.sample(draws, HUGE_VAL, [rate](double events) {
    return events * std::log(rate) - rate - log_factorial(events);
  });
}

double sample_binomial(const Stream& stream, uint64_t index, double trials, double chance) {
  if (!(trials >= 0 && std::isfinite(trials) && chance >= 0 && chance <= 1)) {
    invalid("Cannot draw from ", trials, " trials with a probability of ", chance, ".");
  }
  if (chance > 0.5) return trials - sample_binomial(stream, index, trials, 1 - chance);
  if (chance == 0) return 0;
  if (static_cast<float>(trials * chance) < 10) {  // Adds up the waits between successes.
    Variates draws(stream, index * 42);
    const auto wait = [&] { return std::ceil(std::log(draws.uniform()) / std::log1p(-chance)); };
    int successes = 0;
    for (double used = wait(); used <= trials; used += wait()) ++successes;
    return successes;
  }
  const double spread = std::sqrt(trials * chance * (1 - chance));
  const double b = 1.15 + 2.53 * spread;
  const TransformedRejection method{-0.0873 + 0.0248 * b + 0.01 * chance, b, trials * chance + 0.5,
                                    0.92 - 4.2 / b, (2.83 + 5.1 / b) * spread};
  const auto log_weight = [&](double successes) {
    return successes * std::log(chance / (1 - chance)) - log_factorial(successes) -
           log_factorial(trials - successes);
  };
  const double mode = std::floor((trials + 1) * chance);
  Variates draws(stream, index * kBlocksPerDraw);
  return method.sample(draws, trials,
                       [&](double successes) { return log_weight(successes) - log_weight(mode); });
}

// The inputs are a seed, the result's shape, and one or two parameters whose shape ends it.
template <Sampler kSampler>
Columns sample_each(const Call& call) {
  const Column firsts = cast(call[2], DType::kFloat64);
  const Column seconds = cast(call.inputs.back(), DType::kFloat64);
  const Shape shape(call[1].integers());
  const int leading = shape.rank() - firsts.shape().rank();
  if (leading < 0 || shape.from(leading) != firsts.shape() || seconds.shape() != firsts.shape()) {
    invalid("The shape ", shape, " must end with that of the parameters, ", firsts.shape(), ".");
  }
  Column values = Column::allocate(DType::kFloat64, call.rows, shape);
  const int64_t samples = span_of(shape, 0, leading);
  for (int64_t row = 0; row < call.rows; ++row) {
    const Stream stream(call[0], row);
    for (int64_t at = 0; at < values.size(); ++at) {
      const int64_t which = at % firsts.size();
      values.mutable_data<double>(row)[at] =
          kSampler(stream, which * samples + at / firsts.size(), firsts.data<double>(row)[which],
                   seconds.data<double>(row)[which]);
    }
  }
  return {values};
}

const std::vector kSampleLayouts = {Layout::kAny, Layout::kShared, Layout::kUniform};
const Registration kStatelessGamma("stateless_gamma", stateless(sample_each<sample_gamma>),
                                   kSampleLayouts);
const Registration kPoisson("stateless_poisson", stateless(sample_each<sample_poisson>),
                            kSampleLayouts);
const Registration kBinomial("stateless_binomial", stateless(sample_each<sample_binomial>),
                             kSampleLayouts);

}  // namespace
}  // namespace feedline
