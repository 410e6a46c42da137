// Operations. A kernel computes one for many elements at once; eager calls are blocks of one row.
//
// To add one, register it in the file that holds its kernel:
//
//   Columns negate(const Call& call) { ... }
//   const Registration kNegate("negate", stateless(negate));
//
// A kernel just throws when any row is bad. The executor then finds out which by running fewer
// rows, so a kernel must give the same result for a row whatever rows are beside it.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/random.h"
#include "base/registry.h"
#include "ops/attr.h"

namespace feedline {

struct Call {
  const Column& operator[](size_t index) const { return inputs[index]; }

  std::span<const Column> inputs;  // Each has `rows` rows.
  std::span<const Key> keys;       // The random key of each row.
  int64_t rows;                    // At least one.
};

// Returns columns of `call.rows` rows. A string output without referents is taken to point into
// the inputs' strings. Several threads may call a kernel at once.
using Kernel = std::function<Columns(const Call&)>;

// What a kernel needs of an input. Where the rows cannot meet it together, they go one by one.
enum class Layout : uint8_t {
  kPacked,   // Column::is_packed: one array of [rows, ...].
  kUniform,  // Packed, or Column::is_constant: spares a constant from being copied for each row.
  kShared,   // The same value in every row, such as an axis: read row 0.
  kAny,      // The kernel looks at each row's own data and shape.
};

struct Traits {
  Traits& operator|=(const Traits& other) {
    keyed = keyed || other.keyed;
    heavy = heavy || other.heavy;
    impure = impure || other.impure;
    return *this;
  }

  bool keyed = false;   // It reads the keys, so equal inputs do not mean equal results.
  bool heavy = false;   // A row may take 100 us or more: rows are spread over the workers.
  bool impure = false;  // It has effects: each row is run alone, exactly once, in its turn.
};

inline constexpr Traits kHeavy = {.heavy = true};

// Called once for each use in a program, so the place to read attributes and build tables.
using KernelMaker = std::function<Kernel(const Attr&)>;

struct OpDefinition {
  KernelMaker make;
  std::vector<Layout> inputs;  // The last entry also applies to any further inputs.
  Traits traits;
};

struct Registration : Registered<OpDefinition> {
  Registration(const std::string& name, const KernelMaker& make,
               const std::vector<Layout>& inputs = {Layout::kPacked}, Traits traits = {})
      : Registered(name, {make, inputs, traits}) {}
};

inline KernelMaker stateless(Columns (*kernel)(const Call&)) {
  return [kernel](const Attr&) { return kernel; };
}

// For a kernel that does enough work in a call to look its attributes up each time.
inline KernelMaker with_attrs(Columns (*kernel)(const Call&, const Attr&)) {
  return [kernel](const Attr& attrs) { return std::bind(kernel, std::placeholders::_1, attrs); };
}

// For a class that is made of the attributes, and then called.
template <typename T>
Kernel make_kernel(const Attr& attrs) {
  return T(attrs);
}

const OpDefinition& find_op(const std::string& name);

// An operation with its attributes, ready to run.
class Op {
 public:
  Op(const std::string& name, const Attr& attrs);

  // Includes those of any programs among the attributes.
  const Traits& traits() const { return traits_; }
  // May change the layout of `inputs`.
  Columns run(std::span<Column> inputs, std::span<const Key> keys) const;

 private:
  Layout layout_of(size_t input) const;
  Columns run_kernel(std::span<const Column> inputs, std::span<const Key> keys) const;
  Columns run_row(std::span<const Column> inputs, std::span<const Key> keys, size_t row) const;

  const OpDefinition* definition_;
  Kernel kernel_;
  Traits traits_;
};

}  // namespace feedline
