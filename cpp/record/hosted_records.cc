// How a RecordReader tells the host's faults from a file's. It checks the payloads of a hosted file
// itself, because only here can bytes still be fetched again in their turn.
#include <algorithm>
#include <tuple>

#include "record/download.h"
#include "record/frame.h"
#include "record/record_reader.h"

namespace feedline {

void RecordReader::reopen() {
  const bool plain = compression_ == Compression::kNone;
  source_ = inflated(download_->stream(plain ? offset_ : 0), compression_);
  for (size_t left = plain ? 0 : offset_; left > 0;) {
    const size_t count = std::min(left, source_->peek(1).bytes.size());
    if (count == 0) fail_damaged("The stream ends sooner than it did before.");
    source_->consume(count);
    left -= count;
  }
}

SealedRecords RecordReader::read_hosted(size_t most) {
  if (next_ == Next::kEnd) return {};
  const Place place = index_ > 0 ? Place{path_, index_, offset_} : Place{path_};
  const auto undo = [this, before = std::tuple(compression_, index_, offset_, next_, finder_)] {
    std::tie(compression_, index_, offset_, next_, finder_) = before;
    source_.reset();
    if (index_ == 0) download_->forget_version();
  };
  // A wrong byte in a compressed stream may show only much later.
  const auto is_as_stored = [this, offset = offset_] {
    return download_->confirm(compression_ == Compression::kNone ? offset : 0);
  };
  try {
    for (int fetches = 0; fetches < kMostRefetches; ++fetches) {
      try {
        if (!source_ && index_ > 0) reopen();
        SealedRecords found = read_frames(most);
        const auto intact = [](std::string_view record) { return is_intact(record); };
        if (std::all_of(found.records.begin(), found.records.end(), intact) || is_as_stored()) {
          return found;
        }
      } catch (const Error& error) {
        if (error.code != Code::kDataLoss || is_as_stored()) throw;
      }
      undo();
    }
    throw unsteady_store_error(path_);
  } catch (Error& error) {
    if (error.code == Code::kUnavailable) {
      undo();
    } else if (error.code != Code::kDataLoss) {
      next_ = Next::kEnd;
    }
    if (error.code != Code::kDataLoss || error.place.path.empty()) error.place = place;
    throw;
  }
}

}  // namespace feedline
