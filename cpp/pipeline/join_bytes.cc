// A stage that joins strings, so that a consumer can take many at once, however long each one is.
#include <algorithm>
#include <span>

#include "base/bytes.h"
#include "pipeline/plan.h"
#include "tensor/gather.h"
#include "tensor/holding.h"
#include "tensor/origins.h"

namespace feedline {
namespace {

std::string_view text_of(const Ref& ref) {
  return *ref.block().columns.at(0).data<std::string_view>(ref.row());
}

Column end_to_end(const Column& numbers) {
  int64_t size = 0;
  for (int64_t row = 0; row < numbers.rows(); ++row) size += numbers.size(row);
  Column joined = Column::allocate(numbers.dtype(), 1, {size});
  char* to = joined.mutable_data();
  for (int64_t row = 0; row < numbers.rows(); ++row) {
    copy_bytes(to, numbers.data(row), numbers.row_bytes(row));
    to += numbers.row_bytes(row);
  }
  return joined;
}

// Takes scalar strings. Each element has about "bytes" of them as uint8, and where each one ends.
// Any further tensors, of numbers, follow those two, each with the items of all rows end to end.
// Once an element has failed, those in hand are of no use to a writer, and are dropped.
class JoinBytes final : public Stage {
 public:
  explicit JoinBytes(const StageSetup& setup)
      : enough_(setup.attrs["bytes"].integer()), input_(setup.start_input()) {}

 private:
  Status fill(Run& out, int64_t /*want*/) override {
    while (total() < enough_) {
      // As many as would fill the rest, if they are like those so far.
      const int64_t want =
          1 + (total() == 0 ? 0 : (enough_ - total()) * std::ssize(run_) / total());
      Status status = input_.pull(run_, std::min(want, kLongestRun));
      if (status.paused) return status;
      if (status.ended()) break;
      while (ends_.size() < run_.size()) {
        Ref& ref = run_[ends_.size()];
        if (ref.failed()) {
          out.push_back(std::move(ref));
          run_.clear();
          ends_.clear();
          return {};
        }
        ends_.push_back(total() + std::ssize(text_of(ref)));
      }
      if (total() < enough_) holding_.add_and_trim(run_, status.count);
    }
    holding_.clear();
    if (!run_.empty()) out.push_back(join(std::exchange(run_, {}), std::exchange(ends_, {})));
    return {};
  }

  int64_t total() const { return ends_.empty() ? 0 : ends_.back(); }

  static Ref join(Run run, const std::vector<int64_t>& ends) {
    const Key key = run.front().key();
    const Block texts = gather(std::move(run));
    Columns joined = {Column::allocate(DType::kUInt8, 1, {ends.back()}),
                      Column::allocate(DType::kInt64, 1, {std::ssize(ends)})};
    std::copy(ends.begin(), ends.end(), joined[1].mutable_data<int64_t>());
    char* to = joined[0].mutable_data();
    for (int64_t row = 0; row < texts.rows; ++row) {
      const std::string_view text = *texts.columns[0].data<std::string_view>(row);
      copy_bytes(to, text.data(), text.size());
      to += text.size();
    }
    for (const Column& numbers : std::span(texts.columns).subspan(1)) {
      joined.push_back(end_to_end(numbers));
    }
    check_origins(texts.origins);
    return Ref::of(std::move(joined), key);
  }

  int64_t enough_;
  Input input_;
  // They outlast a call, since the input may pause or throw.
  Run run_;
  std::vector<int64_t> ends_;
  Holding holding_{Holding::Users::kAll};
};

const StageRegistration kJoinBytes("join_bytes", make_stage<JoinBytes>);

}  // namespace
}  // namespace feedline
