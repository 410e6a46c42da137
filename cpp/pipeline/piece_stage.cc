// The sources for text files and for files of fixed-length records.
#include <optional>

#include "pipeline/file_stage.h"
#include "record/piece_reader.h"

namespace feedline {
namespace {

constexpr size_t kPiecesPerBlock = 2048;

size_t byte_count(const Attr& attrs, const char* name, int64_t least) {
  const int64_t count = attrs[name].integer();
  if (count < least) invalid(name, " must be at least ", least, ", not ", count, ".");
  return count;
}

// Reads lines, unless it is given "record_bytes", "header_bytes" and "footer_bytes".
class PieceStage final : public FileStage {
 public:
  explicit PieceStage(const StageSetup& setup)
      : FileStage(setup), compression_(compression_named(setup.attrs["compression"].text())) {
    if (setup.attrs["record_bytes"].is_none()) return;
    layout_ = {byte_count(setup.attrs, "header_bytes", 0),
               byte_count(setup.attrs, "record_bytes", 1),
               byte_count(setup.attrs, "footer_bytes", 0)};
  }

 private:
  void open(const std::string& path, std::shared_ptr<Download> download) override {
    path_ = &path;
    reader_ = layout_ ? fixed_length_reader(path, compression_, *layout_)
                      : line_reader(path, compression_);
    reader_->read_from(std::move(download));
  }

  Block read() override {
    Pieces found = reader_->read(kPiecesPerBlock);
    if (found.views.empty()) reader_.reset();
    Block block = block_of(found.views, std::move(found.chunk.owner));
    auto* origins = block.origins.mutable_data<Origin>();
    for (int64_t row = 0; row < block.rows; ++row) {
      const int64_t start = found.views[row].data() - found.chunk.bytes.data();
      origins[row] = {path_, found.first_index + row, found.chunk_offset + start};
    }
    return block;
  }

  Compression compression_;
  std::optional<RecordLayout> layout_;
  const std::string* path_ = nullptr;
  std::unique_ptr<PieceReader> reader_;
};

const StageRegistration kLines("lines", make_file_stage<PieceStage>);
const StageRegistration kFixedLength("fixed_length_records", make_file_stage<PieceStage>);

}  // namespace
}  // namespace feedline
