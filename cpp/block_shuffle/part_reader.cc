#include "block_shuffle/part_reader.h"

#include <algorithm>

#include "base/cancel.h"
#include "record/download.h"

namespace feedline {
namespace {

constexpr size_t kStreamedAtOnce = 1024;
// A file that is far smaller than the others is not cut into ranges below this share of a block.
constexpr int64_t kSmallestShareOfBlock = 4;

// A window needs much of the file at once, so its first request is a long one. Null if it is local.
std::shared_ptr<Download> download(const std::string& path, const std::string& access) {
  if (!is_hosted(path)) return nullptr;
  auto begun = std::make_shared<Download>(std::vector{Download::Wanted{path, access}});
  std::optional<uint64_t> likely_size = Download::largest_window();
  begun->begin_early(1, likely_size, false);
  begun->next_file();
  return begun;
}

}  // namespace

void PartReader::read() {
  if (is_read_) return;
  if (path_ == nullptr) path_ = intern_path(shards_->path(part_.file));
  try {
    if (part_.kind == Part::Kind::kFraction && !shards_->can_cut(part_.file)) {
      part_.kind = Part::Kind::kStream;
      is_finished_ = part_.range > 0;
    }
    if (part_.kind != Part::Kind::kStream) {
      read_range();
    } else if (!is_finished_) {
      read_stream();
    }
  } catch (const Error& error) {
    if (is_transient(error)) throw;
    found_.errors.push_back(error);
    is_finished_ = true;
  } catch (...) {
    stream_.reset();  // It is in no known state, so it will be read again up to `progress_`.
    throw;
  }
  // The pages that a file loses while it is mapped look like damage, or like no record at all.
  if (has_changed(path_)) {
    found_ = {.records = {}, .owners = {}, .errors = {changed_file_error(*path_)}};
    is_finished_ = true;
  }
  if (is_finished_) stream_.reset();
  is_read_ = true;
}

Found PartReader::take() {
  if (part_.records.count > 1) found_.owners.push_back(copies_.release());
  is_read_ = false;
  found_bytes_ = 0;
  return std::exchange(found_, {});
}

void PartReader::read_range() {
  const Shard& shard = shards_->examine(part_.file);
  Cuts cuts = part_.cuts;
  int64_t ranges = 1;
  if (part_.kind == Part::Kind::kFraction) {
    // A block of a file that is far larger than the others takes several windows.
    const int64_t bytes = part_.bytes_per_window;
    ranges = std::max<int64_t>((shard.size() / cuts.count + bytes / 2) / bytes, 1);
    const int64_t most = std::max<int64_t>(kSmallestShareOfBlock * shard.size() / bytes, 1);
    cuts = {shard.size(), std::min(cuts.count * ranges, most), 0, shard.size()};
  }
  found_ = shard.read(cuts, part_.range * ranges + std::min(progress_, ranges - 1), part_.outlined);
  is_finished_ = ++progress_ >= ranges;
}

bool PartReader::count_item() {
  const int64_t item = stream_->items++;
  if (item < progress_) return false;
  ++progress_;
  return item % part_.records.count == part_.records.index;
}

bool PartReader::reach_record() {
  while (stream_->next == stream_->held.records.size()) {
    check_cancelled();
    try {
      stream_->held = stream_->reader.read(kStreamedAtOnce);
    } catch (const Error& error) {
      if (error.blame != Blame::kData) throw;
      if (count_item()) found_.errors.push_back(error);
      continue;
    }
    stream_->next = 0;
    if (stream_->held.records.empty()) return false;
  }
  return true;
}

void PartReader::keep(std::string_view sealed) {
  const SealedRecords& held = stream_->held;
  if (part_.records.count > 1) {
    sealed = copies_.copy(sealed);  // Or it would keep the other lanes' records alive.
  } else if (found_.owners.empty() || found_.owners.back() != held.owner) {
    found_.owners.push_back(held.owner);
  }
  found_.records.push_back(FoundRecord::at(sealed, held.first_offset, held.first_index));
  found_bytes_ += static_cast<int64_t>(kHeaderSize + sealed.size());
}

void PartReader::read_stream() {
  if (!stream_) {
    stream_ =
        Stream{RecordReader(*path_, shards_->compression(), download(*path_, shards_->access()))};
  }
  const Slice slice = shards_->slice(part_.file);
  // It looks beyond its share for the end, which spares a file that just fits another window.
  while (stream_->records - slice.skip < slice.take && reach_record()) {
    if (found_bytes_ > 0 && found_bytes_ >= part_.bytes_per_window) return;
    SealedRecords& held = stream_->held;
    const std::string_view sealed = held.records[stream_->next];
    if (const bool is_own = count_item(); stream_->records++ >= slice.skip && is_own) keep(sealed);
    ++stream_->next;
    ++held.first_index;
    held.first_offset += static_cast<int64_t>(kHeaderSize + sealed.size());
  }
  is_finished_ = true;
}

}  // namespace feedline
