// From the ways of dividing values into rows to row splits.
#include <algorithm>
#include <array>

#include "ops/axes.h"
#include "ops/features/row_splits.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

using Integers = std::span<const int64_t>;

enum class Encoding : uint8_t { kSplits, kLengths, kStarts, kLimits, kRowIds, kUniform, kSparse };

// One stray row id would otherwise claim all memory.
constexpr int64_t kMostEmptyRows = int64_t{1} << 27;

Encoding encoding_named(const std::string& name) {
  constexpr std::array<std::string_view, 7> kNames = {"splits", "lengths", "starts", "limits",
                                                      "rowids", "uniform", "sparse"};
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end()) fail(Code::kInternal, "No such partition.");
  return static_cast<Encoding>(found - kNames.begin());
}

void check_row_count(int64_t rows, int64_t values) {
  if (rows < 0 || rows - values > kMostEmptyRows) {
    invalid("Cannot divide ", values, " values into ", rows, " rows.");
  }
}

void append_row_ids(Integers ids, int64_t start, int64_t count, std::vector<int64_t>& splits) {
  if (std::ssize(ids) != count)
    invalid("There are ", ids.size(), " row ids for ", count, " values.");
  if (ids.empty()) return;
  if (ids.front() < 0 || !std::is_sorted(ids.begin(), ids.end())) {
    invalid("Row ids must be sorted, and not negative.");
  }
  check_row_count(ids.back(), count);
  int64_t row = 0;
  for (int64_t index = 0; index < count; ++index) {
    for (; row < ids[index]; ++row) splits.push_back(start + index);
  }
  splits.push_back(start + count);
}

class Partition {
 public:
  explicit Partition(const Attr& attrs)
      : encoding_(encoding_named(attrs["encoding"].text())),
        dtype_(attrs["dtype"].dtype()),
        validate_(attrs["validate"].flag()),
        extra_(attrs["extra"].flag() ? 1 : 0),
        key_(attrs["key"].is_none() ? "" : attrs["key"].text()) {}

  // Takes the partition, a tensor whose first size (less `extra`) is the number of values, and
  // perhaps the number of rows. Gives the splits.
  Columns of_tensor(const Call& call) const {
    IntegerRows result;
    for (int64_t row = 0; row < call.rows; ++row) {
      if (call[1].shape(row).rank() == 0) invalid("A scalar cannot be divided into rows.");
      const int64_t count = call[1].shape(row)[0] - extra_;
      const bool has_rows = call.inputs.size() > 2;
      const int64_t rows = has_rows ? call[2].integer(row) : 0;
      check_row_count(rows, count);
      std::vector<int64_t> splits = {0};
      if (encoding_ == Encoding::kUniform) {
        const int64_t length = call[0].integer(row);
        if (length < 0) invalid("A row length is negative: ", length, ".");
        const int64_t total = has_rows || length == 0 ? rows : count / length;
        while (std::ssize(splits) <= total) splits.push_back(add_sizes(splits.back(), length));
        if (validate_) check_splits(splits, 0, count);
      } else {
        append(read_partition(call[0], row), 0, count, splits);
      }
      if (has_rows && std::ssize(splits) - 1 > rows) {
        invalid("The row id ", splits.size() - 2, " is too large for ", rows, " rows.");
      }
      if (has_rows) splits.resize(rows + 1, count);
      result.append(splits);
      result.end_row();
    }
    return {result.finish(dtype_)};
  }

  // For values that come in groups (records or steps), each with a partition of its own. Takes the
  // number of values in each group, the partitions end to end, and their sizes. For feature lists,
  // both lists' numbers of steps follow. Gives the splits, and the number of rows in each group.
  Columns of_groups(const Call& call) const {
    IntegerRows result;
    Column group_rows = allocate_like(DType::kInt64, call[0]);
    std::vector<int64_t> splits;
    for (int64_t row = 0; row < call.rows; ++row) {
      if (call.inputs.size() > 3) check_steps(call[3].items<int64_t>(row), call[4], row);
      const Integers counts = call[0].items<int64_t>(row);
      Integers partitions = call[1].items<int64_t>(row);
      splits.assign(1, 0);
      int64_t start = 0;
      for (int64_t group = 0; group < std::ssize(counts); ++group) {
        const int64_t size = call[2].data<int64_t>(row)[group];
        const int64_t before = std::ssize(splits);
        try {
          append(partitions.first(size), start, counts[group], splits);
        } catch (Error& error) {
          error.message = join_text("Feature ", quote(key_), " does not fit the values that it ",
                                    "divides. ", error.message);
          if (call.inputs.size() == 3 && call[0].shape(row).rank() == 1) error.item = group;
          throw;
        }
        group_rows.mutable_data<int64_t>(row)[group] = std::ssize(splits) - before;
        partitions = partitions.subspan(size);
        start += counts[group];
      }
      result.append(splits);
      result.end_row();
    }
    return {result.finish(dtype_), group_rows};
  }

 private:
  void check_steps(Integers steps, const Column& own, int64_t row) const {
    for (size_t record = 0; record < steps.size(); ++record) {
      const int64_t found = own.data<int64_t>(row)[record];
      if (found == steps[record]) continue;
      Error error(Code::kInvalidArgument,
                  join_text("Feature list ", quote(key_), " has ", found,
                            " steps, but the list that it divides has ", steps[record], "."));
      if (own.shape(row).rank() == 1) error.item = static_cast<int64_t>(record);
      throw std::move(error);
    }
  }

  std::vector<int64_t> read_partition(const Column& column, int64_t row) const {
    std::vector<int64_t> items = column.integers(row);
    const Shape& shape = column.shape(row);
    if (encoding_ != Encoding::kSparse) {
      if (shape.rank() != 1) invalid("A partition must be a vector, not of shape ", shape, ".");
      if (encoding_ == Encoding::kSplits && items.empty()) invalid("Row splits cannot be empty.");
      return items;
    }
    if (shape.rank() != 2 || shape[1] != 2) invalid("The sparse tensor must have two axes.");
    std::vector<int64_t> ids;
    for (size_t at = 0; at < items.size(); at += 2) {
      const bool continues = at > 0 && items[at] == items[at - 2];
      if (items[at + 1] != (continues ? items[at - 1] + 1 : 0)) {
        invalid("Row ", items[at], " of the sparse tensor has a gap, so it is not ragged.");
      }
      ids.push_back(items[at]);
    }
    return ids;
  }

  // Appends the end of each row that `partition` makes of the `count` values from `start` on.
  void append(Integers partition, int64_t start, int64_t count,
              std::vector<int64_t>& splits) const {
    const size_t first = splits.size() - 1;
    if (encoding_ >= Encoding::kRowIds) return append_row_ids(partition, start, count, splits);
    const bool has_start = encoding_ == Encoding::kSplits || encoding_ == Encoding::kStarts;
    if (has_start && !partition.empty() && partition[0] != 0 && validate_) {
      invalid("The first row must start at 0, not at ", partition[0], ".");
    }
    for (size_t index = has_start ? 1 : 0; index < partition.size(); ++index) {
      splits.push_back(
          add_sizes(encoding_ == Encoding::kLengths ? splits.back() : start, partition[index]));
    }
    if (encoding_ == Encoding::kStarts && !partition.empty()) splits.push_back(start + count);
    if (validate_) check_splits(std::span(splits).subspan(first), start, count);
  }

  Encoding encoding_;
  DType dtype_;
  bool validate_;
  int64_t extra_;
  std::string key_;
};

Kernel make_row_splits(const Attr& attrs) {
  return std::bind_front(&Partition::of_tensor, Partition(attrs));
}

Kernel make_split_groups(const Attr& attrs) {
  return std::bind_front(&Partition::of_groups, Partition(attrs));
}

// How many rows of one length each group of values makes.
Columns divide_lengths(const Call& call, const Attr& attrs) {
  const int64_t length = attrs["length"].integer();
  Column rows = allocate_like(DType::kInt64, call[0]);
  for (int64_t row = 0; row < call.rows; ++row) {
    auto* to = rows.mutable_data<int64_t>(row);
    for (const int64_t count : call[0].items<int64_t>(row)) {
      if (length < 1 || count % length != 0) {
        invalid("Feature ", quote(attrs["key"].text()), " holds ", count,
                " values or rows, which do not make ", "rows of ", length, ".");
      }
      *to++ = count / length;
    }
  }
  return {rows};
}

// Takes int64 lengths.
Kernel make_splits_from_lengths(const Attr& attrs) {
  return [dtype = attrs["dtype"].dtype()](const Call& call) {
    IntegerRows splits;
    for (int64_t row = 0; row < call.rows; ++row) {
      int64_t total = 0;
      splits.push_back(0);
      for (const int64_t length : call[0].items<int64_t>(row)) {
        if (length < 0) invalid("A row length is negative: ", length, ".");
        total = add_sizes(total, length);
        splits.push_back(total);
      }
      splits.end_row();
    }
    return Columns{splits.finish(dtype)};
  };
}

const Registration kRowSplits("row_splits", make_row_splits, {Layout::kAny});
// The other three take the parser's results.
const Registration kSplitGroups("split_groups", make_split_groups, {Layout::kAny});
const Registration kDivideLengths("divide_lengths", with_attrs(divide_lengths), {Layout::kAny});
const Registration kSplitsFromLengths("splits_from_lengths", make_splits_from_lengths,
                                      {Layout::kAny});

}  // namespace
}  // namespace feedline
