// The source for TFRecord files. Its elements are sealed records (see record/frame.h).
#include <optional>

#include "pipeline/file_stage.h"
#include "record/frame.h"
#include "record/record_reader.h"

namespace feedline {
namespace {

constexpr size_t kRecordsPerBlock = 2048;

class RecordStage final : public FileStage {
 public:
  explicit RecordStage(const StageSetup& setup)
      : FileStage(setup),
        compression_(compression_named(setup.attrs["compression"].text())),
        search_(setup.attrs["first_release"].is_none() ? Search::kCurrent : Search::kFirstRelease) {
  }

 private:
  void open(const std::string& path, std::shared_ptr<Download> download) override {
    path_ = &path;
    reader_.emplace(path, compression_, std::move(download), part(), search_);
  }

  bool survives_damage() const override { return true; }

  Block read() override {
    SealedRecords found = reader_->read(kRecordsPerBlock);
    if (found.records.empty()) reader_.reset();
    Block block = block_of(found.records, std::move(found.owner));
    Origin next{path_, found.first_index, found.first_offset};
    auto* origins = block.origins.mutable_data<Origin>();
    for (const std::string_view record : found.records) {
      *origins++ = next;
      ++next.record;
      next.offset += static_cast<int64_t>(kHeaderSize + record.size());
    }
    return block;
  }

  Compression compression_;
  Search search_;
  const std::string* path_ = nullptr;
  std::optional<RecordReader> reader_;
};

const StageRegistration kRecords("records", make_file_stage<RecordStage>);

}  // namespace
}  // namespace feedline
