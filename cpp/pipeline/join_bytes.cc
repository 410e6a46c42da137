// A stage that joins strings, so that a consumer can take many at once, however long each one is.
#include <algorithm>

#include "base/bytes.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

std::string_view text_of(const Ref& ref) {
  return *ref.block().columns.at(0).data<std::string_view>(ref.row());
}

// Takes scalar strings. Each element has about "bytes" of them as uint8, and where each one ends.
// Once an element has failed, those in hand are of no use to a writer, and are dropped.
class JoinBytes final : public Stage {
 public:
  explicit JoinBytes(const StageSetup& setup)
      : enough_(setup.attrs["bytes"].integer()), input_(setup.start_input()) {}

 private:
  void fill(Run& out, int64_t /*want*/) override {
    Run run;
    std::vector<int64_t> ends;
    int64_t total = 0;
    while (total < enough_) {
      // As many as would fill the rest, if they are like those so far.
      const int64_t want = 1 + (total == 0 ? 0 : (enough_ - total) * std::ssize(run) / total);
      if (input_->pull(run, std::min(want, kLongestRun)) == 0) break;
      while (ends.size() < run.size()) {
        Ref& ref = run[ends.size()];
        if (ref.failed()) return out.push_back(std::move(ref));
        total += std::ssize(text_of(ref));
        ends.push_back(total);
      }
    }
    if (run.empty()) return;
    Block block;
    block.rows = 1;
    block.columns = {Column::allocate(DType::kUInt8, 1, {total}),
                     Column::allocate(DType::kInt64, 1, {std::ssize(ends)})};
    std::copy(ends.begin(), ends.end(), block.columns[1].mutable_data<int64_t>());
    char* to = block.columns[0].mutable_data();
    for (const Ref& ref : run) {
      const std::string_view text = text_of(ref);
      copy_bytes(to, text.data(), text.size());
      to += text.size();
    }
    out.push_back(Ref::to(std::move(block), run.front().key()));
    Ref::release_all(run);
  }

  int64_t enough_;
  StagePtr input_;
};

const StageRegistration kJoinBytes("join_bytes", make_stage<JoinBytes>);

}  // namespace
}  // namespace feedline
