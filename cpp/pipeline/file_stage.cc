#include "pipeline/file_stage.h"

#include "base/random.h"

namespace feedline {

FileStage::FileStage(const StageSetup& setup)
    : paths_(setup.attrs["paths"].tensor()),
      pass_key_(derive_key(setup.scope.key, setup.scope.begin_pass(setup.attrs["counter"]))) {
  if (paths_.dtype() != DType::kString)
    invalid("File names must be strings, not ", paths_.dtype(), ".");
}

void FileStage::fill(Run& out, int64_t want) {
  while (ready_.empty()) {
    // An error leaves the file closed.
    if (!std::exchange(is_open_, false)) {
      if (next_path_ == paths_.size()) return;
      position_ = 0;
      open(*intern_path(std::string(paths_.data<std::string_view>()[next_path_++])));
    }
    Block block = read();
    is_open_ = block.rows > 0;
    Run run;
    const uint64_t file_key = derive_key(pass_key_, next_path_);
    Ref::append_all(std::move(block), run,
                    [&](int64_t) { return derive_key(file_key, position_++); });
    ready_.reset(std::move(run));
  }
  ready_.give(out, want);
}

}  // namespace feedline
