// Splits each element along its first axis. Dense and ragged values are viewed, not copied.
#include <algorithm>
#include <numeric>

#include "base/bytes.h"
#include "base/random.h"
#include "ops/axes.h"
#include "pipeline/holding_input.h"
#include "tensor/origins.h"

namespace feedline {
namespace {

using Offsets = std::vector<int64_t>;

Column split_dense(const Column& batch) {
  const Shape& shape = batch.shape();
  if (shape.rank() == 0) invalid("Cannot split a scalar into elements.");
  return batch.reshaped(shape[0], shape.from(1));
}

// A row for each stretch of `items`, which has a row for each item.
Column stretches(const Column& items, const Offsets& offsets) {
  std::vector<Column::Cell> cells;
  for (size_t row = 0; row + 1 < offsets.size(); ++row) {
    cells.push_back(
        {items.data(offsets[row]), items.shape().with_leading(offsets[row + 1] - offsets[row])});
  }
  if (cells.empty()) return items.slice(0, 0);
  Column rows = Column::view(items.dtype(), std::move(cells), items.storage());
  rows.set_referents(items.referents());
  return rows;
}

void check_splits(const Offsets& splits, int64_t items) {
  if (splits.empty() || splits.front() < 0 || splits.back() > items ||
      !std::is_sorted(splits.begin(), splits.end())) {
    invalid("The row splits of a ragged tensor do not describe its ", items, " values.");
  }
}

// `parts` has the values, and then the row splits from the outermost on.
Columns split_ragged(std::span<const Column> parts) {
  Columns rows(1);
  Offsets offsets = parts[1].integers();
  for (const Column& level : parts.subspan(2)) {
    const Offsets splits = level.integers();
    check_splits(offsets, std::ssize(splits) - 1);
    Offsets lengths;
    for (size_t row = 1; row < offsets.size(); ++row) {
      lengths.push_back(offsets[row] - offsets[row - 1] + 1);
    }
    Column& own = rows.emplace_back(Column::allocate_ragged(level.dtype(), lengths, {}));
    for (int64_t row = 0; row < own.rows(); ++row) {
      const int64_t* from = &splits[offsets[row]];
      for (int64_t index = 0; index < lengths[row]; ++index) {
        set_integer(own, row, index, from[index] - from[0]);
      }
    }
    for (int64_t& offset : offsets) offset = splits[offset];
  }
  const Column items = split_dense(parts[0]);
  check_splits(offsets, items.rows());
  rows[0] = stretches(items, offsets);
  return rows;
}

// `parts` has the indices, which may be in any order, the values and the dense shape.
Columns split_sparse(std::span<const Column> parts) {
  const Column indices = split_dense(parts[0]);
  const Column values = split_dense(parts[1]);
  const Offsets sizes = parts[2].integers();
  const int64_t rank = std::ssize(sizes);
  if (rank == 0) invalid("Cannot split a scalar into elements.");
  if (sizes[0] < 0 || indices.rows() != values.rows() || indices.shape() != Shape{rank}) {
    invalid("A sparse tensor's indices ", parts[0].shape(), " do not fit its values or its shape.");
  }
  Column shape = Column::allocate(DType::kInt64, 1, {rank - 1});
  std::copy(sizes.begin() + 1, sizes.end(), shape.mutable_data<int64_t>());

  Offsets offsets(Shape{sizes[0]}.size() + 1);
  for (int64_t item = 0; item < indices.rows(); ++item) {
    const int64_t row = *indices.data<int64_t>(item);
    if (row < 0 || row >= sizes[0]) invalid("A sparse index is ", row, " of ", sizes[0], " rows.");
    ++offsets[row + 1];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  Column own_indices = Column::allocate(DType::kInt64, indices.rows(), {rank - 1});
  Column own_values = Column::allocate(values.dtype(), values.rows(), values.shape());
  own_values.set_referents(values.referents());
  Offsets next = offsets;
  for (int64_t item = 0; item < indices.rows(); ++item) {
    const auto* index = indices.data<int64_t>(item);
    const int64_t place = next[*index]++;
    std::copy_n(index + 1, rank - 1, own_indices.mutable_data<int64_t>(place));
    copy_bytes(own_values.mutable_data(place), values.data(item), values.row_bytes());
  }
  return {stretches(own_indices, offsets), stretches(own_values, offsets),
          shape.repeated(sizes[0])};
}

// "parts" has, for each value in an element, its "form" and its "width" in columns. "names" has
// what errors call each column.
class Unbatch final : public Stage {
 public:
  explicit Unbatch(const StageSetup& setup)
      : gives_failures_(setup.attrs["first_release"].flag()),
        saved_(setup.saved("unbatch")),
        input_(setup, saved_.input()) {
    size_t column = 0;
    for (const Attr& part : setup.attrs["parts"].list()) {
      parts_.push_back({part["form"].text() == "sparse",
                        static_cast<size_t>(part["width"].integer()),
                        setup.attrs["names"].list().at(column).text()});
      column += parts_.back().width;
    }
  }

  int64_t in_hand() const override { return rows_ - next_; }

 private:
  struct Part {
    bool sparse;
    size_t width;
    std::string name;
  };

  static Columns split_part(const Part& part, std::span<const Column> own) {
    try {
      if (part.sparse) return split_sparse(own);
      return part.width == 1 ? Columns{split_dense(own[0])} : split_ragged(own);
    } catch (Error& error) {
      if (!part.name.empty()) error.message = join_text(part.name, ": ", error.message);
      throw;
    }
  }

  static constexpr int64_t kRowsPerCursor = 64;

  Status fill(Run& out, int64_t want) override {
    if (input_.must_recall()) {
      if (Status status = restore(); status.paused) return status;
    }
    if (cursor_is_due(kRowsPerCursor)) save();
    const size_t before = out.size();
    want = std::min(want, kLongestRun);
    while (want > 0) {
      for (; want > 0 && next_ < rows_; ++next_, --want) {
        out.push_back(split_.share(next_, derive_key(split_.key(), next_)));
      }
      if (want == 0 || (out.size() > before && (is_mixed_ || input_.in_hand().empty()))) break;
      Status status = input_.peek(most_rows_ == 0 ? 1 : std::max<int64_t>(want / most_rows_, 1));
      if (!status) return status;
      batch_ = {input_.taken(), input_.in_hand()[0].key().element};
      open(input_.take());
      if (out.size() == before) is_mixed_ = input_.position().is_mixed();
      if (is_mixed_) save();
    }
    return {};
  }

  void save() {
    const Position held = input_.save(next_ < rows_ ? std::vector{batch_} : std::vector<Held>());
    mark(position_at("unbatch", Numbers{next_}, Positions{held}));
  }

  Status restore() {
    HoldingInput::Recalled recalled;
    Status status = input_.recall(recalled);
    if (recalled.elements.empty()) return status;
    batch_ = recalled.held[0];
    open(std::move(recalled.elements[0]));
    next_ = saved_.number(0, rows_);
    return {};
  }

  // The error of a batch that failed, or cannot be split, belongs to no element. If it took the
  // place of one, a `skip` could drop it, and so lose all the rows unnoticed.
  void open(Ref batch) {
    next_ = 0;
    try {
      split_ = batch.failed() ? std::move(batch) : Ref::to(split(batch), batch.key());
    } catch (Error& error) {
      batch.block().locate(batch.row(), error);
      split_ = Ref::failure(std::move(error), batch.key());
    }
    rows_ = split_.failed() && !gives_failures_ ? 0 : split_.block().rows;
    if (split_.failed() && !gives_failures_) throw Error(*split_.block().error);
    most_rows_ = std::max(most_rows_, rows_);
  }

  Block split(const Ref& batch) const {
    const Columns values = batch.share().take();
    Block block;
    std::span<const Column> rest = values;
    for (const Part& part : parts_) {
      const auto own = rest.first(part.width);
      rest = rest.subspan(part.width);
      const Columns rows = split_part(part, own);
      if (!block.columns.empty() && rows[0].rows() != block.rows) {
        invalid("Cannot split an element whose tensors differ in their first size: ",
                parts_[0].name, " has ", block.rows, ", ", part.name, " has ", rows[0].rows(), ".");
      }
      block.rows = rows[0].rows();
      block.columns.insert(block.columns.end(), rows.begin(), rows.end());
    }
    if (batch.block().origins.rows() > 0) {
      const Column origins = batch.block().origins.slice(batch.row(), 1);
      if (origins.size() == kOriginWords) {
        block.origins = origins.reshaped(1, {kOriginWords}).repeated(block.rows);
      } else if (origins.shape()[0] == block.rows) {
        block.origins = split_dense(origins);
      } else {
        drop_origins(block.columns, origins);
      }
    }
    return block;
  }

  std::vector<Part> parts_;
  bool gives_failures_;
  SavedCursor saved_;
  HoldingInput input_;
  bool is_mixed_ = false;
  Held batch_ = {};
  Ref split_;
  int64_t rows_ = 0;
  int64_t next_ = 0;
  int64_t most_rows_ = 0;
};

const StageRegistration kUnbatch("unbatch", make_stage<Unbatch>);

}  // namespace
}  // namespace feedline
