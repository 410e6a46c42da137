#include "tensor/block.h"

#include <array>
#include <span>

#include "base/serial_time.h"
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
  constexpr int kSlotBits = 9;
  constexpr size_t kMostTallies = 128;
  for (auto next = run.begin(); run.end() - next >= 16;) {
    std::array<Tally, kMostTallies> tallies;
    // A hash table of places in `tallies`, from 1.
    std::array<uint8_t, size_t{1} << kSlotBits> places{};
    size_t used = 0;
    for (; next != run.end() && used < kMostTallies; ++next) {
      Shared* shared = std::exchange(next->shared_, nullptr);
      if (shared == nullptr) continue;
      const uint64_t hash = reinterpret_cast<uintptr_t>(shared) * uint64_t{0x9E3779B97F4A7C15};
      uint8_t& place = places[hash >> (64 - kSlotBits)];
      if (place == 0 || tallies[place - 1].shared != shared) {
        __builtin_prefetch(&shared->references, 1);
        tallies[used] = {shared, 0};
        place = ++used;
      }
      ++tallies[place - 1].count;
    }
    // Each count is in a cache line that other threads write too.
    const size_t unused = timed_as("the reference counts of blocks", [&] {
      size_t found = 0;
      for (const Tally tally : std::span(tallies).first(used)) {
        if (tally.shared->references.fetch_sub(tally.count, std::memory_order_acq_rel) ==
            tally.count) {
          tallies[found++] = tally;
        }
      }
      return found;
    });
    for (const Tally& tally : std::span(tallies).first(unused)) delete tally.shared;
  }
  run.clear();
}

}  // namespace feedline
