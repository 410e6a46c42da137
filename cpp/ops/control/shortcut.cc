// Two programs for the same results, of which the quick one need only handle the usual case.
#include "ops/control/subsets.h"
#include "ops/program.h"

namespace feedline {
namespace {

// A row that "quick" refuses goes to "plain", so every error is the one that "plain" gives.
class Shortcut {
 public:
  explicit Shortcut(const Attr& attrs)
      : quick_(attrs["quick"].object<Program>()), plain_(attrs["plain"].object<Program>()) {}

  Columns operator()(const Call& call) const {
    std::vector<Columns> results(call.rows);
    for (int64_t row = 0; row < call.rows; ++row) {
      results[row] = run_row(slice_all(call.inputs, row, 1), call.keys.subspan(row, 1));
    }
    return join_results(results);
  }

 private:
  Columns run_row(const Columns& inputs, std::span<const Key> key) const {
    try {
      return quick_->run(inputs, key);
    } catch (const Error& error) {
      if (error.foreign || error.code != Code::kInvalidArgument) throw;
    }
    return plain_->run(inputs, key);
  }

  std::shared_ptr<const Program> quick_;
  std::shared_ptr<const Program> plain_;
};

const Registration kShortcut("shortcut", make_kernel<Shortcut>, {Layout::kAny});

}  // namespace
}  // namespace feedline
