#include "pipeline/file_stage.h"

#include <algorithm>

#include "base/random.h"
#include "pipeline/dataset_input.h"
#include "record/mapping.h"

namespace feedline {

FileStage::FileStage(const StageSetup& setup)
    : paths_(setup.attrs["paths"].tensor()),
      parts_(setup.attrs["parts"]),
      epoch_key_(setup.begin_epoch_key()) {
  if (paths_.dtype() != DType::kString)
    invalid("File names must be strings, not ", paths_.dtype(), ".");
  download_ = download_of(hosted_files_in(setup.attrs));
}

void FileStage::open_next_file() {
  file_number_ = parts_.is_none() ? next_path_ : parts_.list().at(next_path_)["file"].integer();
  part_ = part_in(parts_, next_path_);
  position_ = part_.first_record;
  open_path_ = intern_path(plain_name(paths_.data<std::string_view>()[next_path_++]));
  const bool hosted = is_hosted(*open_path_);
  if (hosted) download_->next_file();
  open(*open_path_, hosted ? download_ : nullptr);
}

Block FileStage::block_of(std::span<const std::string_view> strings, Owner owner) {
  Block block;
  block.rows = std::ssize(strings);
  block.origins = Column::allocate(DType::kInt64, block.rows, {kOriginWords});
  Column& column = block.columns.emplace_back(Column::allocate(DType::kString, block.rows, {}));
  std::copy(strings.begin(), strings.end(), column.mutable_data<std::string_view>());
  column.set_referents(std::move(owner));
  return block;
}

Block FileStage::read_open_file() {
  try {
    return read();
  } catch (Error& error) {
    // The pages that a file loses while it is mapped look like damage.
    if (has_changed(open_path_)) throw changed_file_error(*open_path_);
    is_open_ =
        error.code == Code::kUnavailable || (error.blame == Blame::kData && survives_damage());
    throw;
  }
}

Status FileStage::fill(Run& out, int64_t want) {
  while (ready_.empty()) {
    if (!std::exchange(is_open_, false)) {
      if (next_path_ == paths_.size()) return {};
      open_next_file();
    }
    Block block = read_open_file();
    is_open_ = block.rows > 0;
    const uint64_t file_key = derive_key(epoch_key_, file_number_ + 1);
    Ref::append_all(std::move(block), ready_.refill(),
                    [&](int64_t) { return derive_key(file_key, position_++); });
  }
  return ready_.give(out, want);
}

}  // namespace feedline
