#include "pipeline/cache_file.h"

#include <unistd.h>

#include "base/bytes.h"
#include "record/frame.h"

namespace feedline {
namespace {

constexpr std::string_view kMagic = "feedline cache";
constexpr int64_t kVersion = 2;

template <typename... Parts>
[[noreturn]] void damaged(const Parts&... parts) {
  fail(Code::kDataLoss, parts...);
}

void put(std::string& record, int64_t number) {
  record.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

void put(std::string& record, const Column& column) {
  put(record, static_cast<int64_t>(column.dtype()));
  const int64_t shapes = column.has_cells() ? column.rows() : 1;
  put(record, shapes);
  for (int64_t row = 0; row < shapes; ++row) {
    put(record, column.shape(row).rank());
    for (const int64_t size : column.shape(row)) put(record, size);
  }
  for (int64_t row = 0; row < column.rows(); ++row) {
    if (column.dtype() != DType::kString) {
      record.append(column.data(row), column.row_bytes(row));
      continue;
    }
    for (const std::string_view item : column.items<std::string_view>(row)) {
      put(record, std::ssize(item));
      record += item;
    }
  }
}

// Reads a record's parts, and trusts none of its sizes.
class PartReader {
 public:
  explicit PartReader(std::string_view record) : rest_(record) {}

  std::string_view rest() const { return rest_; }
  std::string_view bytes(uint64_t count) {
    need(count);
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  int64_t number() { return load<int64_t>(bytes(sizeof(int64_t)).data()); }

  Column column(DType dtype, int64_t rows) {
    if (number() != static_cast<int64_t>(dtype)) damaged("A tensor is not of type ", dtype, ".");
    const int64_t count = number();
    if (count != 1 && count != rows) damaged("A tensor has ", count, " shapes.");
    const uint64_t least_bytes = dtype == DType::kString ? sizeof(int64_t) : item_size(dtype);
    std::vector<Shape> shapes;
    uint64_t items = 0;
    while (std::ssize(shapes) < count) {
      Shape& shape = shapes.emplace_back();
      for (int64_t rank = number(); rank > 0; --rank) shape.push_back(number());
      need(shape.size());
      need(items += shape.size() * (rows / count));
    }
    need(items * least_bytes);
    Column column =
        count == 1 ? Column::allocate(dtype, rows, shapes[0]) : Column::allocate(dtype, shapes);
    if (dtype != DType::kString) {
      copy_bytes(column.mutable_data(), bytes(items * least_bytes).data(), items * least_bytes);
      return column;
    }
    Arena text;
    for (auto& item : std::span(column.mutable_data<std::string_view>(), items)) {
      item = text.copy(bytes(number()));
    }
    column.set_referents(text.release());
    return column;
  }

 private:
  void need(uint64_t count) const {
    if (count > rest_.size()) damaged("A record is too short.");
  }

  std::string_view rest_;
};

std::string_view spec_in(std::string_view description) {
  return description.substr(0, description.find('\n'));
}

}  // namespace

void append_column(std::string& bytes, const Column& column) { put(bytes, column); }

Column take_column(std::string_view& bytes, DType dtype, int64_t rows) {
  PartReader parts(bytes);
  Column column = parts.column(dtype, rows);
  bytes = parts.rest();
  return column;
}

CacheWriter::CacheWriter(const std::string& path, const std::string& description)
    : file_(path), records_(file_.draft(), {}), record_(kMagic) {
  put(record_, kVersion);
  records_.write(record_ + description);
}

void CacheWriter::write(const Block& block) {
  record_.clear();
  put(record_, block.rows);
  for (const Column& column : block.columns) put(record_, column);
  records_.write(record_);
  elements_ += block.rows;
}

void CacheWriter::finish() {
  record_.clear();
  put(record_, 0);
  put(record_, elements_);
  records_.write(record_);
  records_.close();
  file_.commit(false);
}

std::unique_ptr<CacheReader> CacheReader::open(const std::string& path,
                                               std::string_view description,
                                               std::vector<DType> dtypes) {
  if (access(path.c_str(), F_OK) != 0) return nullptr;
  auto reader = std::make_unique<CacheReader>(path, std::move(dtypes));
  try {
    if (!reader->is_current(description)) return nullptr;
  } catch (const Error&) {
    reader->failure_ = std::current_exception();
  }
  return reader;
}

CacheReader::CacheReader(std::string path, std::vector<DType> dtypes)
    : path_(std::move(path)), dtypes_(std::move(dtypes)), records_(path_, Compression::kNone) {}

int64_t CacheReader::pass_block(int64_t most) {
  try {
    if (!failure_ && !std::exchange(is_peeked_, true)) current_ = records_.read(1);
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
  // The footer's count of all the rows checks this one.
  const bool has_rows = !failure_ && !current_.records.empty() && current_.records[0].size() >= 8;
  const int64_t rows = has_rows ? load<int64_t>(current_.records[0].data()) : 0;
  if (rows <= 0 || rows > most) return 0;
  is_peeked_ = false;
  elements_ += rows;
  return rows;
}

Block CacheReader::read() {
  try {
    if (failure_) std::rethrow_exception(failure_);
    return parse_block();
  } catch (Error& error) {
    if (error.code == Code::kDataLoss || error.code == Code::kInvalidArgument) {
      error =
          Error(Code::kDataLoss, "The cache is damaged: delete it, and it will be made again. (" +
                                     error.message + ")");
    }
    error.place = {path_};
    throw;
  }
}

std::string_view CacheReader::next_record() {
  if (!std::exchange(is_peeked_, false)) current_ = records_.read(1);
  if (current_.records.empty()) damaged("It ends early, after ", elements_, " elements.");
  return unseal(current_.records[0]);
}

bool CacheReader::is_current(std::string_view description) {
  PartReader header(next_record());
  if (header.bytes(kMagic.size()) != kMagic) damaged("It does not begin as a cache does.");
  const int64_t version = header.number();
  if (version < 1 || version > kVersion) {
    fail(Code::kFailedPrecondition, "The cache has format version ", version,
         ", and this release reads up to version ", kVersion,
         ". Delete it, and it will be made again.");
  }
  if (spec_in(header.rest()) != spec_in(description)) {
    fail(Code::kFailedPrecondition, "The cache holds elements of ", spec_in(header.rest()),
         ", but the dataset's are ", spec_in(description), ". Delete it, or use another name.");
  }
  // The last line of `description` is empty if the pipeline's files are gone.
  return version == 1 || header.rest().starts_with(description);
}

Block CacheReader::parse_block() {
  PartReader record(next_record());
  Block block;
  block.rows = record.number();
  if (block.rows < 0 || block.rows > INT32_MAX) damaged("A block has ", block.rows, " rows.");
  if (block.rows == 0) {
    if (const int64_t written = record.number(); written != elements_) {
      damaged("It had ", written, " elements, and now has ", elements_, ".");
    }
    return block;
  }
  for (const DType dtype : dtypes_) block.columns.push_back(record.column(dtype, block.rows));
  elements_ += block.rows;
  return block;
}

}  // namespace feedline
