// Several element-wise operations in one sweep: each few hundred items go through all of them
// while they are in the first-level cache. The loops are those of the single operations, and every
// value is rounded to its dtype as it would be between them, so the results are the same.
#include <algorithm>
#include <array>
#include <numeric>

#include "ops/math/formula.h"
#include "ops/op.h"
#include "ops/timing.h"
#include "tensor/cast.h"

namespace feedline {
namespace {

// Loops in order, over numbered values. The operands are the first values.
class Sweep {
 public:
  explicit Sweep(const std::vector<DType>& operands)
      : operands_(operands.size()), dtypes_(operands) {}

  DType dtype(size_t value) const { return dtypes_[value]; }

  // The loops that were added since the last call spend the time of that site.
  void charge_to(Site site) { sites_.resize(links_.size(), site); }

  // Both return the number of their result.
  size_t add_cast(size_t value, DType to) {
    const auto loop = [caster = Caster(dtype(value), to)](const void* const* items, void* result,
                                                          int64_t count) {
      caster(items[0], result, count);
    };
    return add({loop, {value}}, to);
  }

  size_t add_operation(Elementwise operation, std::vector<size_t> values) {
    for (size_t& value : values) {
      const DType wide = wide_dtype(dtype(value));
      if (operation.widens && wide != dtype(value)) value = add_cast(value, wide);
    }
    const size_t result =
        add({std::move(operation.loop), std::move(values)}, operation.loop_result);
    return operation.result == operation.loop_result ? result : add_cast(result, operation.result);
  }

  // Gives the last value.
  Column run(std::span<const Column> operands, bool final) const {
    size_t bytes = 0;
    for (const DType each : std::span(dtypes_).subspan(operands_)) bytes += piece_bytes(each);
    const Buffer scratch = allocate_buffer(bytes);
    std::vector<const void*> values(dtypes_.size());
    TimedRounds rounds(sites_);
    const auto loop = [&](const void* const* items, void* result, int64_t count) {
      std::copy_n(items, operands_, values.begin());
      char* unused = scratch.data;
      rounds.run([&](size_t number) {
        const Link& link = links_[number];
        std::array<const void*, 3> read{};
        for (size_t at = 0; at < link.values.size(); ++at) read[at] = values[link.values[at]];
        link.loop(read.data(), number + 1 == links_.size() ? result : unused, count);
        values[operands_ + number] = unused;
        unused += piece_bytes(dtypes_[operands_ + number]);
      });
    };
    return map_items({std::cref(loop), false, dtypes_.back(), dtypes_.back()}, operands, final);
  }

 private:
  struct Link {
    decltype(Elementwise::loop) loop;
    std::vector<size_t> values;
  };

  static size_t piece_bytes(DType dtype) { return kMostItems * item_size(dtype); }

  size_t add(Link link, DType dtype) {
    links_.push_back(std::move(link));
    dtypes_.push_back(dtype);
    return dtypes_.size() - 1;
  }

  size_t operands_;
  std::vector<DType> dtypes_;
  std::vector<Link> links_;
  std::vector<Site> sites_;
};

// Each of "steps" is a "cast", "unary", "binary" or "choose", with its "name", its "attrs" and its
// "arguments". Those count the inputs, and then the results of the steps before it. "dtypes" are
// those of the inputs.
class ElementwiseChain {
 public:
  explicit ElementwiseChain(const Attr& attrs)
      : final_(attrs["final"].flag()), dtypes_(input_dtypes(attrs)), sweep_(dtypes_) {
    std::vector<size_t> values(dtypes_.size());
    std::iota(values.begin(), values.end(), 0);
    for (const Attr& step : attrs["steps"].list()) {
      const std::string name = step["name"].text();
      steps_.push_back({Op(name, step["attrs"]), step["arguments"].integers()});
      std::vector<size_t> read;
      for (const int64_t argument : steps_.back().arguments) read.push_back(values.at(argument));
      values.push_back(add_step(name, step["attrs"], read));
      sweep_.charge_to(site_of(step["attrs"]));
    }
  }

  Columns operator()(const Call& call) const {
    const auto has_dtype = [](const Column& input, DType dtype) { return input.dtype() == dtype; };
    if (std::equal(call.inputs.begin(), call.inputs.end(), dtypes_.begin(), dtypes_.end(),
                   has_dtype)) {
      try {
        Column result = sweep_.run(call.inputs, final_);
        if (!has_empty_row(result)) return {std::move(result)};
      } catch (const Error&) {
        // The steps will say which of them fails first, in its own words and with its own line.
      }
    }
    return {step_by_step(call)};
  }

 private:
  struct Step {
    Op op;
    std::vector<int64_t> arguments;
  };

  static std::vector<DType> input_dtypes(const Attr& attrs) {
    std::vector<DType> dtypes;
    for (const Attr& dtype : attrs["dtypes"].list()) dtypes.push_back(dtype.dtype());
    if (dtypes.size() > kMostOperands) fail(Code::kInternal, "A chain has too many inputs.");
    return dtypes;
  }

  size_t add_step(const std::string& name, const Attr& attrs, const std::vector<size_t>& read) {
    const size_t arity = name == "choose" ? 3 : name == "binary" ? 2 : 1;
    if (read.size() != arity) fail(Code::kInternal, name, " takes ", arity, " arguments.");
    if (name == "cast") return sweep_.add_cast(read[0], attrs["dtype"].dtype());
    const DType dtype = sweep_.dtype(read.back());
    const Formula formula = name == "choose"   ? &choice_formula
                            : name == "binary" ? binary_formula(attrs["operation"].text())
                                               : unary_formula(attrs["operation"].text());
    const Elementwise operation = formula(dtype);
    const bool dtypes_fit =
        arity == 3 ? sweep_.dtype(read[0]) == DType::kBool && sweep_.dtype(read[1]) == dtype
                   : sweep_.dtype(read[0]) == dtype;
    if (!operation.loop || !dtypes_fit) fail(Code::kInternal, "A chain's dtypes do not fit.");
    return sweep_.add_operation(operation, read);
  }

  // An empty result needs no items, but a step might have failed on those that its inputs have.
  static bool has_empty_row(const Column& result) {
    for (int64_t row = 0; row < (result.has_cells() ? result.rows() : 1); ++row) {
      if (result.size(row) == 0) return true;
    }
    return false;
  }

  Column step_by_step(const Call& call) const {
    Columns values(call.inputs.begin(), call.inputs.end());
    for (const Step& step : steps_) {
      Columns inputs;
      for (const int64_t argument : step.arguments) inputs.push_back(values.at(argument));
      values.push_back(step.op.run(inputs, call.keys).at(0));
    }
    return values.back();
  }

  bool final_;
  std::vector<DType> dtypes_;
  Sweep sweep_;
  std::vector<Step> steps_;
};

const Registration kElementwiseChain("elementwise_chain", make_kernel<ElementwiseChain>,
                                     {Layout::kAny});

}  // namespace
}  // namespace feedline
