// A loop for each row. The rows go round together, and drop out as they finish.
#include <algorithm>
#include <numeric>

#include "base/cancel.h"
#include "base/random.h"
#include "ops/control/subsets.h"
#include "ops/control/tensor_array.h"
#include "ops/program.h"

namespace feedline {
namespace {

// A value may keep alive the one that it was made from. Copying this often bounds that chain,
// which would otherwise fill the memory, and overflow the stack when it is freed.
constexpr int64_t kDetachPeriod = 256;

Column detached(const Column& column) {
  if (column.dtype() == DType::kVariant) return detach_arrays(column);
  return column.is_constant() ? deep_copy(column.slice(0, 1)).repeated(column.rows())
                              : deep_copy(column);
}

bool holds(const Column& verdicts, int64_t row) {
  if (verdicts.dtype() != DType::kBool || verdicts.size(row) != 1) {
    invalid("A loop's condition must be one boolean, but has the shape ", verdicts.shape(row), ".");
  }
  return *verdicts.data<uint8_t>(row) != 0;
}

// Takes the most iterations, then "count" loop variables, then any other values that "condition"
// and "body" read. Each iteration has a random key of its own, unless the body "counts_draws".
Columns while_loop(const Call& call, const Attr& attrs) {
  const auto condition = attrs["condition"].object<Program>();
  const auto body = attrs["body"].object<Program>();
  const size_t count = attrs["count"].integer();
  const bool counts_draws = attrs["counts_draws"].flag();
  Columns values(call.inputs.begin() + 1, call.inputs.end());
  std::vector<int64_t> rows(call.rows);  // The row of the call that each row of `values` is.
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<Columns> results;
  std::vector<std::pair<size_t, int64_t>> places(call.rows);
  std::vector<Key> keys;
  std::vector<int64_t> going;
  std::vector<int64_t> done;

  for (int64_t iteration = 0;; ++iteration) {
    check_cancelled();
    keys.clear();
    for (const int64_t row : rows) {
      keys.push_back(counts_draws ? call.keys[row] : call.keys[row].in_loop(iteration));
    }
    const Column verdicts = condition->run(values, keys).at(0);
    going.clear();
    done.clear();
    for (int64_t at = 0; at < std::ssize(rows); ++at) {
      if (holds(verdicts, at) && iteration < call[0].integer(rows[at])) {
        rows[going.size()] = rows[at];
        keys[going.size()] = keys[at];
        going.push_back(at);
      } else {
        places[rows[at]] = {results.size(), std::ssize(done)};
        done.push_back(at);
      }
    }
    if (!done.empty()) {
      results.push_back(select_all(std::span(values).first(count), done));
      if (going.empty()) return results.size() == 1 ? results[0] : in_order(results, places);
      values = select_all(values, going);
      rows.resize(going.size());
      keys.resize(going.size());
    }
    Columns next = body->run(values, keys);
    const bool detach = (iteration + 1) % kDetachPeriod == 0;
    for (size_t index = 0; index < count; ++index) {
      values[index] = detach ? detached(next.at(index)) : std::move(next.at(index));
    }
  }
}

const Registration kWhile("while_loop", with_attrs(while_loop), {Layout::kAny});

}  // namespace
}  // namespace feedline
