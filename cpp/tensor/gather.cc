#include "tensor/gather.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "tensor/origins.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

constexpr size_t kDetachedBlockBytes = size_t{256} << 10;
constexpr size_t kShortRange = 32;

struct HeldRun final : Memory {
  explicit HeldRun(Run refs) : run(std::move(refs)) {}
  ~HeldRun() override { Ref::release_all(run); }

  size_t own_bytes() const override { return run.capacity() * sizeof(Ref); }
  void add_parts_to(Footprint& footprint) const override {
    for (const Ref& ref : run) ref.add_to(footprint);
  }

  Run run;
};

// Stands in where elements from files meet others.
Column no_origins(int64_t rows) {
  static constexpr Origin kNone{nullptr, -1, -1};
  return Column::view(DType::kInt64, 1, {kOriginWords}, &kNone, nullptr).repeated(rows);
}

// Rows that are picked here and there from a few blocks, as a filter leaves them. A small value is
// then copied much faster by its row's number than as part of a range.
class PickedRows {
 public:
  explicit PickedRows(std::span<const Ref> run) : rows_(run.size()) {
    for (size_t index = 0; index < run.size(); ++index) {
      const Block* block = &run[index].block();
      if (parts_.empty() || parts_.back().block != block) parts_.push_back({block, index});
      parts_.back().end = index + 1;
      rows_[index] = run[index].row();
    }
  }

  // Those rows of one column, unless its rows are large or differ in shape.
  std::optional<Column> copy(size_t index, const Owner& sources) const {
    const Column& first = parts_.front().block->columns[index];
    for (const Part& part : parts_) {
      const Column& column = part.block->columns[index];
      if (column.has_cells() || column.dtype() != first.dtype() ||
          column.shape() != first.shape()) {
        return std::nullopt;
      }
    }
    switch (first.row_bytes()) {
      case 1:
        return copy_sized<1>(index, sources);
      case 4:
        return copy_sized<4>(index, sources);
      case 8:
        return copy_sized<8>(index, sources);
      case 16:
        return copy_sized<16>(index, sources);
      default:
        return std::nullopt;
    }
  }

 private:
  struct Part {
    const Block* block;
    size_t end;  // Among `rows_`.
  };

  template <size_t kBytes>
  Column copy_sized(size_t index, const Owner& sources) const {
    const Column& first = parts_.front().block->columns[index];
    Column result = Column::allocate(first.dtype(), std::ssize(rows_), first.shape());
    char* to = result.mutable_data();
    size_t begin = 0;
    for (const auto& [block, end] : parts_) {
      const char* const from = block->columns[index].data();
      const ptrdiff_t stride = block->columns[index].data(1) - from;
      for (const int64_t row : std::span(rows_).subspan(begin, end - begin)) {
        std::memcpy(to, from + row * stride, kBytes);
        to += kBytes;
      }
      begin = end;
    }
    if (is_indirect(result.dtype())) result.set_referents(sources);
    return result;
  }

  std::vector<int64_t> rows_;
  std::vector<Part> parts_;
};

void detach_together(std::span<Ref* const> refs, size_t bytes, bool lasting) {
  Run run;
  for (Ref* ref : refs) run.push_back(ref->share());
  Block block = deep_copy(gather(std::move(run)));
  block.detached_bytes = bytes;
  if (lasting) {
    for (Column& column : block.columns) column.make_lasting();
    block.origins.make_lasting();
  }
  Run fresh;
  Ref::append_all(std::move(block), fresh, [refs](int64_t row) { return refs[row]->key(); });
  for (size_t index = 0; index < refs.size(); ++index) *refs[index] = std::move(fresh[index]);
  Ref::release_all(fresh);
}

}  // namespace

Block gather(Run run) {
  std::vector<const Block*> blocks(run.size());
  std::vector<RowRange> ranges(run.size());
  size_t count = 0;
  size_t stretches = 0;  // Of ranges that lie in the same block.
  bool any_origins = false;
  for (size_t index = 0; index < run.size(); ++count) {
    const Block* block = &run[index].block();
    const int64_t first = run[index].row();
    int64_t end = first + 1;
    while (++index < run.size() && run[index].row() == end && &run[index].block() == block) ++end;
    stretches += count == 0 || blocks[count - 1] != block ? 1 : 0;
    blocks[count] = block;
    ranges[count] = {nullptr, first, end - first};
    any_origins = any_origins || block->origins.rows() > 0;
  }
  ranges.resize(count);
  std::optional<PickedRows> picked;
  if (count > 4 * stretches && count * kShortRange > run.size()) picked.emplace(run);

  Block result;
  result.rows = static_cast<int64_t>(run.size());
  result.applied = blocks.front()->applied;
  const Owner sources = std::make_shared<const HeldRun>(std::move(run));
  const auto join = [&](const auto& column_of) {
    for (size_t index = 0; index < ranges.size(); ++index) {
      ranges[index].column = &column_of(*blocks[index]);
    }
    return join_rows(ranges, sources);
  };
  const size_t width = blocks.front()->columns.size();
  result.columns.reserve(width);
  for (size_t index = 0; index < width; ++index) {
    std::optional<Column> copied = picked ? picked->copy(index, sources) : std::nullopt;
    result.columns.push_back(copied ? std::move(*copied)
                                    : join([index](const Block& block) -> const Column& {
                                        return block.columns[index];
                                      }));
  }
  if (any_origins) {
    const Column none = no_origins(INT64_MAX);
    result.origins = join([&none](const Block& block) -> const Column& {
      return block.origins.rows() > 0 ? block.origins : none;
    });
    // Origins outlive the values that they describe, and must not keep those alive.
    if (result.origins.has_cells()) result.origins = deep_copy(result.origins);
  }
  return result;
}

void append_columns(Block& joined, Block part) {
  if (joined.origins.rows() == 0) {
    joined.origins = std::move(part.origins);
  } else if (part.origins.rows() > 0) {
    drop_origins(part.columns, part.origins);
  }
  std::move(part.columns.begin(), part.columns.end(), std::back_inserter(joined.columns));
}

std::vector<Key> keys_of(std::span<const Ref> run) {
  std::vector<Key> keys(run.size());
  std::transform(run.begin(), run.end(), keys.begin(), [](const Ref& ref) { return ref.key(); });
  return keys;
}

Block deep_copy(Block block) {
  for (Column& column : block.columns) column = deep_copy(column);
  if (block.origins.rows() > 0) block.origins = deep_copy(block.origins);
  return block;
}

void detach(std::span<Ref* const> refs, bool lasting) {
  std::vector<Ref*> group;
  size_t bytes = 0;
  for (Ref* ref : refs) {
    if (ref->failed()) continue;
    if (!group.empty() &&
        (bytes >= kDetachedBlockBytes || ref->block().applied != group[0]->block().applied)) {
      detach_together(std::exchange(group, {}), std::exchange(bytes, 0), lasting);
    }
    group.push_back(ref);
    bytes += element_bytes(*ref);
  }
  if (!group.empty()) detach_together(group, bytes, lasting);
}

size_t element_bytes(const Ref& ref) {
  size_t bytes = sizeof(Ref);
  for (const Column& column : ref.block().columns) bytes += value_bytes(column, ref.row());
  return bytes;
}

size_t estimate_bytes(std::span<const Ref> run, size_t samples) {
  samples = std::min(run.size(), samples);
  size_t bytes = 0;
  for (size_t sample = 0; sample < samples; ++sample) {
    bytes += element_bytes(run[sample * run.size() / samples]);
  }
  return samples == 0 ? 0 : bytes / samples * run.size();
}

}  // namespace feedline
