// Turns each error that is blamed on the data into a loss (see losses.h).
#include <algorithm>

#include "pipeline/lookahead.h"
#include "pipeline/losses.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

class IgnoreErrors final : public Stage {
 public:
  explicit IgnoreErrors(const StageSetup& setup) : input_(setup.start_input()) {
    const Attr& attrs = setup.attrs;
    if (!attrs["max_errors"].is_none()) rule_.max_errors = attrs["max_errors"].integer();
    if (!attrs["on_loss"].is_none()) rule_.on_loss = attrs["on_loss"].object<Callback>();
  }

 private:
  static bool is_bad(const Ref& ref) {
    return ref.failed() && ref.block().error->blame == Blame::kData;
  }

  void fill(Run& out, int64_t want) override {
    std::span<Ref> refs;
    try {
      refs = input_.peek(want);
    } catch (const Error& error) {
      if (error.blame != Blame::kData) throw;
      throw Skipped(std::make_shared<const Error>(error), rule_);
    }
    refs = refs.first(std::min<size_t>(refs.size(), want));
    const auto bad = std::find_if(refs.begin(), refs.end(), is_bad);
    input_.take(bad - refs.begin(), out);
    if (bad != refs.end()) throw Skipped(input_.take().block().error, rule_);
  }

  Lookahead input_;
  SkipRule rule_;
};

const StageRegistration kIgnoreErrors("ignore_errors", make_stage<IgnoreErrors>);

}  // namespace
}  // namespace feedline
