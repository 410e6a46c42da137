// The stages that deal with bad elements. _plan/bad_elements.py says where the last two go.
#include <algorithm>

#include "pipeline/losses.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

bool is_bad(const Ref& ref) { return ref.failed() && ref.block().error->blame == Blame::kData; }

bool is_refused(const Ref& ref) { return ref.failed() && is_refusal(*ref.block().error); }

// The base of the stages here. They have no state, so their position is their input's.
class Judging : public Stage {
 protected:
  explicit Judging(const StageSetup& setup) : input_(setup.start_input(setup.position)) {
    mark(setup.position);
  }

  Status pull_input(Run& out, int64_t want) { return marked(input_.pull(out, want)); }

  // Gives the elements up to the first that `stops` them, and takes that one's `error`.
  Status give_until(bool (*stops)(const Ref&), Run& out, int64_t want,
                    std::shared_ptr<const Error>& error) {
    if (Status status = input_.peek(want); !status) return status;
    const std::span<Ref> refs =
        input_.in_hand().first(std::min(std::ssize(input_.in_hand()), want));
    const int64_t good = std::ranges::find_if(refs, stops) - refs.begin();
    input_.take(good, out);
    Status status = marked(good);
    if (good < std::ssize(refs)) error = input_.take().block().error;
    return status;
  }

  // A position comes after a good element.
  static std::shared_ptr<const SkipRule> rule_of(const StageSetup& setup) {
    auto rule = setup.attrs["rule"].object<SkipRule>();
    if (setup.position.cursor || setup.position.skip > 0) rule->note_good();
    return rule;
  }

 private:
  Status marked(const Status& status) {
    return mark_after(status, [this] { return input_.position(); });
  }

  Input input_;
};

// Turns each error that is blamed on the data into a loss (see losses.h).
class IgnoreErrors final : public Judging {
 public:
  explicit IgnoreErrors(const StageSetup& setup) : Judging(setup), rule_(rule_of(setup)) {}

 private:
  Status fill(Run& out, int64_t want) override {
    const size_t before = out.size();
    std::shared_ptr<const Error> error;
    try {
      if (Status status = give_until(is_bad, out, want, error); status.paused) return status;
    } catch (const Error& thrown) {
      if (thrown.blame != Blame::kData) throw;
      error = std::make_shared<const Error>(thrown);
    }
    if (out.size() > before) rule_->note_good();
    if (error) {
      if (is_refusal(*error)) refusal_ = error;
      rule_->note_bad(refusal_ ? *refusal_ : *error);
      return Status::pause(std::make_shared<const Loss>(Loss{std::move(error), rule_}));
    }
    // A nested dataset may be a single bad record, so the consumer judges all of them together.
    if (out.size() == before && refusal_ && !rule_->is_nested) {
      rule_->require_good(*std::exchange(refusal_, nullptr));
    }
    return {};
  }

  std::shared_ptr<const SkipRule> rule_;
  std::shared_ptr<const Error> refusal_;
};

// Throws the errors of refused elements, which thus belong to no element and are not counted.
class ThrowRefused final : public Judging {
 public:
  explicit ThrowRefused(const StageSetup& setup) : Judging(setup) {}

 private:
  Status fill(Run& out, int64_t want) override {
    std::shared_ptr<const Error> error;
    Status status = give_until(is_refused, out, want, error);
    if (error) throw Error(*error);
    return status;
  }
};

// Hands everything on, and raises if all of it is refused.
class RequireGood final : public Judging {
 public:
  explicit RequireGood(const StageSetup& setup) : Judging(setup), rule_(rule_of(setup)) {}

 private:
  Status fill(Run& out, int64_t want) override {
    if (rule_->has_met_good()) return pull_input(out, want);
    Status status = pull_input(out, 1);
    if (status.paused) return status;
    if (status.ended()) {
      if (refusal_ && !rule_->is_nested) rule_->require_good(*std::exchange(refusal_, nullptr));
    } else if (!out.back().failed()) {
      rule_->note_good();
    } else if (is_refused(out.back())) {
      refusal_ = out.back().block().error;
      rule_->note_bad(*refusal_);
    }
    return status;
  }

  std::shared_ptr<const SkipRule> rule_;
  std::shared_ptr<const Error> refusal_;
};

const StageRegistration kIgnoreErrors("ignore_errors", make_stage<IgnoreErrors>);
const StageRegistration kThrowRefused("throw_refused", make_stage<ThrowRefused>);
const StageRegistration kRequireGood("require_good", make_stage<RequireGood>);

}  // namespace
}  // namespace feedline
