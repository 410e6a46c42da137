#include "block_shuffle/window_reader.h"

#include <algorithm>
#include <exception>

#include "record/file_host.h"

namespace feedline {
namespace {

constexpr size_t kSwapsPrefetched = 16;

}  // namespace

WindowReader::WindowReader(const Attr& attrs, uint64_t epoch, uint64_t key, Lane lane,
                           WindowStart start)
    : shards_(attrs, epoch),
      memory_(attrs["memory"].integer()),
      expected_records_(attrs["expected_records"].is_none() ? -1
                                                            : attrs["expected_records"].integer()),
      advice_(attrs["advice"].is_none() ? "" : attrs["advice"].text()),
      key_(key),
      lane_(lane),
      next_(std::move(start)) {}

void WindowReader::open(int64_t block, int64_t progress) {
  for (const Part& part : layout_->block(block))
    open_.push_back({block, {shards_, part, progress}});
}

void WindowReader::open_blocks() {
  if (!layout_) {
    layout_.emplace(shards_, memory_, derive_key(key_, 0), lane_, layout_errors_);
    if (next_.next_block > layout_->blocks()) {
      layout_.reset();
      fail(Code::kFailedPrecondition, Blame::kOther,
           "The saved position of block_shuffle lies beyond its files, which must have changed.");
    }
    for (const auto [block, progress] : next_.unfinished) open(block, progress);
  }
  const int64_t room = layout_->room(next_.window, std::ssize(open_));
  const int64_t end = next_.next_block + std::min(room, layout_->blocks() - next_.next_block);
  for (int64_t block = next_.next_block; block < end; ++block) open(block, 0);
  opened_up_to_ = end;
}

ShuffledWindow WindowReader::read() {
  if (!opened_up_to_) open_blocks();
  // One part's failure must not cancel the others, which would have to start again.
  std::vector<std::exception_ptr> failures(open_.size());
  overlap_waits(open_.size(), [&](size_t at) {
    try {
      open_[at].reader.read();
    } catch (...) {
      failures[at] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }

  ShuffledWindow window;
  window.start = next_;
  window.errors = std::exchange(layout_errors_, {});
  std::vector<Found> found;
  std::vector<Owner> owners;
  next_.unfinished.clear();
  for (auto& [block, reader] : open_) {
    Found& part = found.emplace_back(reader.take());
    window.parts.push_back({reader.path(), reader.file()});
    std::ranges::move(part.owners, std::back_inserter(owners));
    for (Error& error : part.errors) {
      next_.has_met_errors = true;
      if (error.blame != Blame::kData || layout_->turns().index == 0) {
        window.errors.push_back(std::move(error));
      }
    }
    if (!reader.is_finished()) next_.unfinished.push_back({block, reader.progress()});
  }
  std::erase_if(open_, [](const Open& open) { return open.reader.is_finished(); });
  window.owner = own_all(std::move(owners));
  shuffle_into(window, found);
  ++next_.window;
  next_.next_block = std::exchange(opened_up_to_, std::nullopt).value_or(0);
  window.is_last = open_.empty() && next_.next_block == layout_->blocks();
  if (window.is_last) check_length(window);
  return window;
}

void WindowReader::shuffle_into(ShuffledWindow& window, std::vector<Found>& found) {
  const Lane turns = layout_->turns();
  // Lanes that take turns must agree on the order.
  const uint64_t lane_key = derive_key(key_, turns.count > 1 ? 1 : 1 + lane_.index);
  const uint64_t key = derive_key(lane_key, next_.window);
  size_t count = 0;
  for (const Found& part : found) count += part.records.size();
  std::vector<FoundRecord>& records = window.records;
  records.reserve(count);
  // Fisher and Yates's shuffle, inside out.
  for (size_t part = 0; part < found.size(); ++part) {
    for (FoundRecord record : std::exchange(found[part].records, {})) {
      record.part = part;
      const size_t at = records.size();
      if (const size_t ahead = at + kSwapsPrefetched; ahead < count) {
        __builtin_prefetch(records.data() + draw_below(ahead + 1, key, ahead), 1);
      }
      records.push_back(record);
      std::swap(records[at], records[draw_below(at + 1, key, at)]);
    }
  }
  const int64_t first = std::exchange(next_.records, next_.records + std::ssize(records));
  if (turns.count == 1) return;
  size_t kept = 0;
  for (int64_t at = 0; at < std::ssize(records); ++at) {
    if ((first + at) % turns.count == turns.index) records[kept++] = records[at];
  }
  records.resize(kept);
}

// A lane sees only its share, and damage has been reported already.
void WindowReader::check_length(ShuffledWindow& last) const {
  if (expected_records_ < 0 || lane_.count > 1 || next_.has_met_errors ||
      next_.records == expected_records_) {
    return;
  }
  last.errors.push_back(error_at({}, Code::kFailedPrecondition, Blame::kOther,
                                 "The shards were declared to have ", expected_records_,
                                 " records, but they have ", next_.records, ". ", advice_));
}

}  // namespace feedline
