// The sources for TFRecord files, text files and files of fixed-length records.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "base/random.h"
#include "pipeline/dataset_input.h"
#include "pipeline/plan.h"
#include "pipeline/read_ahead.h"
#include "record/download.h"
#include "record/frame.h"
#include "record/mapping.h"
#include "record/piece_reader.h"
#include "record/record_reader.h"

namespace feedline {
namespace {

// The base of sources that read a list of files, one after another.
//
// Takes "paths" (a string tensor), "compression", "counter" and perhaps "access" (see file_host.h).
// After an error it goes on with the next file, unless it survives damage or the error is
// transient.
//
// With "parts", the paths are a share of a longer list, whose random keys the elements keep. Each
// then has a dict: its "file" number in that list and, unless it is whole, the fields of a
// FilePart.
class FileStage : public Stage {
 public:
  explicit FileStage(const StageSetup& setup)
      : paths_(setup.attrs["paths"].tensor()),
        parts_(setup.attrs["parts"]),
        epoch_key_(setup.begin_epoch_key()),
        saved_(setup.saved("file")) {
    if (paths_.dtype() != DType::kString)
      invalid("File names must be strings, not ", paths_.dtype(), ".");
    next_path_ = saved_.number(0, paths_.size() - 1);
    download_ = download_of(hosted_files_in(setup.attrs, next_path_));
    compression_ = compression_named(setup.attrs["compression"].text());
  }

 protected:
  // A block of strings that `owner` keeps alive, whose origins are left to be filled in.
  static Block block_of(std::span<const std::string_view> strings, Owner owner) {
    Block block;
    block.rows = std::ssize(strings);
    block.origins = Column::allocate(DType::kInt64, block.rows, {kOriginWords});
    Column& column = block.columns.emplace_back(Column::allocate(DType::kString, block.rows, {}));
    std::copy(strings.begin(), strings.end(), column.mutable_data<std::string_view>());
    column.set_referents(std::move(owner));
    return block;
  }

  // `path` lasts as long as the process, as an Origin needs. `download` is null for a local file.
  // If there is a `bookmark`, reading starts there.
  virtual void open(const std::string& path, std::shared_ptr<Download> download,
                    SavedCursor bookmark) = 0;
  // The next elements of the open file, as many as is convenient; no rows at its end. If there are
  // some, it appends the bookmark of the first.
  virtual Block read(Numbers& bookmark) = 0;
  // Whether `read` may be called again after it has thrown an error that is blamed on the data.
  virtual bool survives_damage() const { return false; }
  // Which part of the open file to read.
  const FilePart& part() const { return part_; }
  Compression compression() const { return compression_; }
  const std::string* path() const { return open_path_; }

 private:
  Status fill(Run& out, int64_t want) final {
    while (ready_.empty()) {
      if (!std::exchange(is_open_, false)) {
        if (next_path_ == paths_.size()) return {};
        open_next_file();
      }
      Numbers cursor = {next_path_ - 1, position_};
      Block block = read_open_file(cursor);
      is_open_ = block.rows > 0;
      if (is_open_) mark(position_at("file", std::move(cursor)));
      const uint64_t file_key = derive_key(epoch_key_, file_number_ + 1);
      Ref::append_all(std::move(block), ready_.refill(),
                      [&](int64_t) { return derive_key(file_key, position_++); });
    }
    return ready_.give(out, want);
  }

  void open_next_file() {
    file_number_ = parts_.is_none() ? next_path_ : parts_.list().at(next_path_)["file"].integer();
    part_ = part_in(parts_, next_path_);
    SavedCursor bookmark = std::exchange(saved_, {});
    position_ = bookmark ? bookmark.number(0, INT64_MAX / 2) : part_.first_record;
    open_path_ = intern_path(plain_name(paths_.data<std::string_view>()[next_path_++]));
    const bool hosted = is_hosted(*open_path_);
    if (hosted) download_->next_file();
    open(*open_path_, hosted ? download_ : nullptr, std::move(bookmark));
  }

  Block read_open_file(Numbers& bookmark) {
    try {
      return read(bookmark);
    } catch (Error& error) {
      // The pages that a file loses while it is mapped look like damage.
      if (has_changed(open_path_)) throw changed_file_error(*open_path_);
      is_open_ =
          error.code == Code::kUnavailable || (error.blame == Blame::kData && survives_damage());
      throw;
    }
  }

  Column paths_;
  Attr parts_;
  Compression compression_;
  std::shared_ptr<Download> download_;  // Of the hosted files among them.
  const std::string* open_path_ = nullptr;
  uint64_t epoch_key_;
  SavedCursor saved_;
  int64_t next_path_ = 0;
  int64_t file_number_ = 0;
  FilePart part_;
  int64_t position_ = 0;
  bool is_open_ = false;
  RunQueue ready_;
};

// Starts a FileStage that reads ahead on the pool, so that interleaved files are read at once.
template <typename T>
StagePtr make_file_stage(const StageSetup& setup) {
  const auto start = [&setup](const Scope& scope) {
    StagePtr stage = make_stage<T>({setup.attrs, setup.inputs, scope, setup.position});
    stage->start_at(setup.position, scope.epochs);
    return stage;
  };
  return std::make_unique<ReadAhead>(
      setup.scope, setup.position, start,
      ReadAheadOptions{.grouping = kWholeRuns, .turn = turn_name("reading one file", setup)});
}

constexpr size_t kRecordsPerBlock = 2048;

// Its elements are sealed records (see record/frame.h).
class RecordStage final : public FileStage {
 public:
  explicit RecordStage(const StageSetup& setup)
      : FileStage(setup),
        search_(setup.attrs["first_release"].is_none() ? Search::kCurrent : Search::kFirstRelease) {
  }

 private:
  void open(const std::string& path, std::shared_ptr<Download> download,
            SavedCursor bookmark) override {
    reader_.emplace(path, compression(), std::move(download), part(), search_);
    if (!bookmark) return;
    RecordReader::Bookmark saved{
        bookmark.number(0, INT64_MAX / 2),
        bookmark.number(part().start, std::min(part().end, INT64_MAX / 2)),
        static_cast<Compression>(bookmark.number(0, static_cast<int64_t>(Compression::kZstd))),
        {}};
    if (const int64_t holder = bookmark.number(-1); holder >= 0)
      saved.findings.largest_holder = holder;
    saved.findings.wasted_on_headers = bookmark.number();
    saved.findings.wasted_on_payloads = bookmark.number();
    reader_->go_to(saved);
  }

  bool survives_damage() const override { return true; }

  Block read(Numbers& bookmark) override {
    SealedRecords found = reader_->read(kRecordsPerBlock);
    const auto [index, offset, compression, findings] = reader_->bookmark(found);
    bookmark.insert(bookmark.end(), {index, offset, static_cast<int64_t>(compression),
                                     static_cast<int64_t>(findings.largest_holder.value_or(-1)),
                                     static_cast<int64_t>(findings.wasted_on_headers),
                                     static_cast<int64_t>(findings.wasted_on_payloads)});
    if (found.records.empty()) reader_.reset();
    Block block = block_of(found.records, std::move(found.owner));
    Origin next{path(), found.first_index, found.first_offset};
    auto* origins = block.origins.mutable_data<Origin>();
    for (const std::string_view record : found.records) {
      *origins++ = next;
      ++next.record;
      next.offset += static_cast<int64_t>(kHeaderSize + record.size());
    }
    return block;
  }

  Search search_;
  std::optional<RecordReader> reader_;
};

const StageRegistration kRecords("records", make_file_stage<RecordStage>);

size_t byte_count(const Attr& attrs, const char* name, int64_t least) {
  const int64_t count = attrs[name].integer();
  if (count < least) invalid(name, " must be at least ", least, ", not ", count, ".");
  return count;
}

// Reads lines, unless it is given "record_bytes", "header_bytes" and "footer_bytes".
class PieceStage final : public FileStage {
 public:
  explicit PieceStage(const StageSetup& setup) : FileStage(setup) {
    if (setup.attrs["record_bytes"].is_none()) return;
    layout_ = {byte_count(setup.attrs, "header_bytes", 0),
               byte_count(setup.attrs, "record_bytes", 1),
               byte_count(setup.attrs, "footer_bytes", 0)};
  }

 private:
  void open(const std::string& path, std::shared_ptr<Download> download,
            SavedCursor bookmark) override {
    reader_ = layout_ ? fixed_length_reader(path, compression(), *layout_)
                      : line_reader(path, compression());
    reader_->read_from(std::move(download));
    const int64_t index = bookmark.number(0, INT64_MAX / 2);
    reader_->go_to(index, bookmark.number(0, INT64_MAX / 2));
  }

  Block read(Numbers& bookmark) override {
    Pieces found = reader_->read(kRecordsPerBlock);
    bookmark.insert(bookmark.end(), {found.first_index, found.chunk_offset});
    if (found.views.empty()) reader_.reset();
    Block block = block_of(found.views, std::move(found.chunk.owner));
    auto* origins = block.origins.mutable_data<Origin>();
    for (int64_t row = 0; row < block.rows; ++row) {
      const int64_t start = found.views[row].data() - found.chunk.bytes.data();
      origins[row] = {path(), found.first_index + row, found.chunk_offset + start};
    }
    return block;
  }

  std::optional<RecordLayout> layout_;
  std::unique_ptr<PieceReader> reader_;
};

const StageRegistration kLines("lines", make_file_stage<PieceStage>);
const StageRegistration kFixedLength("fixed_length_records", make_file_stage<PieceStage>);

}  // namespace
}  // namespace feedline
