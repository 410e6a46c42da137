// Sets the "column" of booleans to false in each element that a pause has announced as padding.
//
// The stage that pads may have been moved ahead of maps and a batch, which hand its pause on in
// turn. So the mark reaches the right element, whatever has been made of it.
#include <algorithm>

#include "pipeline/plan.h"
#include "tensor/gather.h"

namespace feedline {
namespace {

class MarkPadding final : public Stage {
 public:
  explicit MarkPadding(const StageSetup& setup)
      : column_(setup.attrs["column"].integer()), input_(setup.start_input(setup.position)) {
    mark(setup.position);
  }

 private:
  Status fill(Run& out, int64_t want) override {
    Status status = input_->pull(out, announced_ ? 1 : want);
    if (status.before_padding) {
      announced_ = true;
      return fill(out, want);
    }
    if (status && std::exchange(announced_, false) && !out.back().failed()) set_false(out.back());
    return mark_after(status, [this] { return input_->position(); });
  }

  Status discard(int64_t count) override {
    Status status = input_->skip(count);
    if (status || status.before_padding) announced_ = status.before_padding;
    if (status.before_padding) return discard(count);
    return mark_after(status, [this] { return input_->position(); });
  }

  void set_false(Ref& element) const {
    const Key key = element.key();
    Run alone;
    alone.push_back(std::move(element));
    Block block = gather(std::move(alone));
    Column& mask = block.columns.at(column_);
    mask = Column::allocate(DType::kBool, 1, mask.shape(0));
    std::fill_n(mask.mutable_data<bool>(), mask.size(), false);
    element = Ref::to(std::move(block), key);
  }

  size_t column_;
  StagePtr input_;
  bool announced_ = false;
};

const StageRegistration kMarkPadding("mark_padding", make_stage<MarkPadding>);

}  // namespace
}  // namespace feedline
