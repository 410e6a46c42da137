#include "audit/scan.h"

#include "record/frame.h"

namespace feedline {
namespace {

constexpr size_t kScannedRecords = 16'384;
constexpr size_t kScannedBytes = size_t{2} << 20;

Frames join_frames(std::span<const std::string_view> frames) {
  Frames joined{{}, Column::allocate(DType::kInt64, 1, {std::ssize(frames)})};
  auto* ends = joined.ends.mutable_data<int64_t>();
  int64_t size = 0;
  for (const std::string_view frame : frames) *ends++ = size += std::ssize(frame);
  joined.bytes = Column::allocate(DType::kUInt8, 1, {size});
  char* to = joined.bytes.mutable_data();
  const Upcoming upcoming(frames);
  for (size_t index = 0; index < frames.size(); to += frames[index++].size()) {
    prefetch_start(upcoming.during(index));
    copy_bytes(to, frames[index].data(), frames[index].size());
  }
  return joined;
}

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

size_t framed_size(const ScannedRecords& block) {
  size_t size = 0;
  for (const std::string_view record : block.records) {
    size += kHeaderSize + record.size() + kFooterSize;
  }
  return size;
}

Frames copy_frames(const ScannedRecords& block) {
  std::vector<std::string_view> frames;
  frames.reserve(block.records.size());
  for (const std::string_view record : block.records) {
    frames.emplace_back(record.data() - kHeaderSize, kHeaderSize + record.size() + kFooterSize);
  }
  return join_frames(frames);
}

Frames take_frames(std::string_view bytes, std::span<const int64_t> ends,
                   std::span<const int64_t> rows) {
  std::vector<std::string_view> frames;
  frames.reserve(rows.size());
  for (const int64_t row : rows) {
    if (row < 0 || row >= std::ssize(ends)) invalid("There is no frame ", row, ".");
    const int64_t start = row == 0 ? 0 : ends[row - 1];
    if (start < 0 || start > ends[row] || ends[row] > std::ssize(bytes)) {
      invalid("Frame ", row, " lies outside its bytes.");
    }
    frames.push_back(bytes.substr(start, ends[row] - start));
  }
  return join_frames(frames);
}

}  // namespace feedline
