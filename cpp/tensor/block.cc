#include "tensor/block.h"

#include <array>

#include "tensor/origins.h"

namespace feedline {

void Block::locate(int64_t row, Error& found) const {
  if (origins.rows() == 0 || !found.place.path.empty()) return;
  // Whatever went wrong with it, that is the cause.
  if (std::optional<Error> changed = changed_origin(origins, row)) {
    found = std::move(*changed);
    return;
  }
  const int64_t members = origins.size(row) / kOriginWords;
  const int64_t member = members == 1 ? 0 : found.item;
  if (member < 0 || member >= members) return;
  const Origin& origin = origins.data<Origin>(row)[member];
  if (origin.path != nullptr) found.place = {*origin.path, origin.record, origin.offset};
}

size_t Ref::Shared::own_bytes() const {
  return sizeof(Shared) + block.columns.size() * sizeof(Column);
}

void Ref::Shared::add_parts_to(Footprint& footprint) const {
  for (const Column& column : block.columns) column.add_to(footprint);
  block.origins.add_to(footprint);
}

Ref Ref::failure(Error error, Key key) {
  Block block;
  block.rows = 1;
  block.error = std::make_shared<const Error>(std::move(error));
  return to(std::move(block), key);
}

Columns Ref::take() && {
  const Ref used_up = std::move(*this);
  const Block& source = used_up.block();
  if (source.error) throw Error(*source.error);
  if (source.rows == 1 && used_up.references() == 1) {
    return std::move(used_up.shared_->block.columns);
  }
  Columns values;
  values.reserve(source.columns.size());
  for (const Column& column : source.columns) values.push_back(column.slice(used_up.row_, 1));
  return values;
}

void Ref::release(Shared* shared, int64_t count) {
  if (shared->references.fetch_sub(count, std::memory_order_acq_rel) == count) delete shared;
}

void Ref::release_all(Run& run) {
  struct Tally {
    Shared* shared;
    int64_t count;
  };
  constexpr int kSlotBits = 7;
  if (run.size() >= 16) {
    std::array<Tally, size_t{1} << kSlotBits> tallies{};
    for (Ref& ref : run) {
      Shared* shared = std::exchange(ref.shared_, nullptr);
      const uint64_t hash = reinterpret_cast<uintptr_t>(shared) * uint64_t{0x9E3779B97F4A7C15};
      Tally& tally = tallies[hash >> (64 - kSlotBits)];
      if (tally.shared != shared) {
        if (tally.shared != nullptr) release(tally.shared, tally.count);
        tally = {shared, 0};
      }
      ++tally.count;
    }
    for (const Tally& tally : tallies) {
      if (tally.shared != nullptr) release(tally.shared, tally.count);
    }
  }
  run.clear();
}

}  // namespace feedline
