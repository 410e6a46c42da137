// For the test of the stream protocol, which puts this stage before and after each of the others.
#include <algorithm>
#include <array>

#include "pipeline/losses.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

// Before each step it calls "script" with the input's position and the number of earlier calls at
// that position. The script raises an error, or returns an Action and the most elements for it.
class Scripted final : public Stage {
 public:
  explicit Scripted(const StageSetup& setup)
      : script_(setup.attrs["script"].object<Callback>()),
        loss_(std::make_shared<const Loss>(
            Loss{std::make_shared<const Error>(Code::kDataLoss, "A script has dropped a record."),
                 setup.attrs["rule"].object<SkipRule>()})),
        input_(setup.start_input()) {}

 private:
  enum class Action : uint8_t { kGive, kStall, kLose, kSkip, kPullAndDrop };

  Status fill(Run& out, int64_t want) override { return follow_script(&out, want); }
  Status discard(int64_t count) override { return follow_script(nullptr, count); }

  // With a null `out`, what it would give is skipped.
  Status follow_script(Run* out, int64_t want) {
    while (true) {
      Column state = Column::allocate(DType::kInt64, 1, {2});
      std::ranges::copy(std::array{position_, calls_++}, state.mutable_data<int64_t>());
      const std::vector<int64_t> answer = script_->call({state}, 0).at(0).integers();
      const auto action = static_cast<Action>(answer.at(0));
      if (action == Action::kStall) return Status::pause();
      if (action == Action::kLose) return Status::pause(loss_);
      const bool gives = action == Action::kGive;
      const int64_t most = gives ? std::min(want, answer.at(1)) : answer.at(1);
      Run dropped;
      Run* const to = gives ? out : action == Action::kSkip ? nullptr : &dropped;
      Status status = to == nullptr ? input_.skip(most) : input_.pull(*to, most);
      if (status.count > most) fail(Code::kInternal, "A stage gave more than it was asked for.");
      position_ += status.count;
      if (status) calls_ = 0;
      if (gives || !status) return status;
    }
  }

  std::shared_ptr<const Callback> script_;
  std::shared_ptr<const Loss> loss_;
  Input input_;
  int64_t position_ = 0;
  int64_t calls_ = 0;
};

const StageRegistration kScripted("scripted", make_stage<Scripted>);

}  // namespace
}  // namespace feedline
