#include "audit/scan.h"

#include "record/frame.h"

namespace feedline {
namespace {

constexpr size_t kScannedRecords = 16'384;
constexpr size_t kScannedBytes = size_t{2} << 20;

}  // namespace

void Scan::read_more() {
  std::vector<std::string_view>& records = pending_.records;
  if (taken_ == records.size()) {
    try {
      pending_ = reader_.read(kScannedRecords);
    } catch (Error& error) {
      ended_ = error.blame != Blame::kData;
      // Here DataLoss means damage alone, which a sound file of another format does not have.
      if (ended_ && error.code == Code::kDataLoss) error.code = Code::kFailedPrecondition;
      throw;
    }
    taken_ = settled_ = 0;
    spot_ = {pending_.first_index, pending_.first_offset};
    ended_ = records.empty();
    if (ended_) return;
  }
  const char* const start = records[taken_].data() - kHeaderSize;
  size_t size = 0;
  while (settled_ < records.size() && size < kScannedBytes) {
    size += kHeaderSize + records[settled_++].size();
  }
  settled_owner_ = pending_.owner;
  if (!pending_.mapped) return;
  // A mapped file may change at any time, so the checksums have to vouch for a copy.
  const Buffer copy = allocate_buffer(size);
  copy_bytes(copy.data, start, size);
  for (size_t row = taken_; row < settled_; ++row) {
    records[row] = {copy.data + (records[row].data() - start), records[row].size()};
  }
  settled_owner_ = copy.owner;
}

ScannedRecords Scan::next() {
  if (taken_ == settled_ && !ended_) read_more();
  ScannedRecords block{{}, {}, settled_owner_};
  const auto step_over = [this] {
    ++spot_.record;
    spot_.offset += static_cast<int64_t>(kHeaderSize + pending_.records[taken_++].size());
  };
  for (; taken_ < settled_; step_over()) {
    try {
      block.records.push_back(unseal(pending_.records[taken_]));
    } catch (Error& error) {
      if (!block.records.empty()) break;
      error.place = {path_, spot_.record, spot_.offset};
      step_over();
      throw;
    }
    block.spots.push_back(spot_);
  }
  return block;
}

}  // namespace feedline
