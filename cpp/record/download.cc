#include "record/download.h"

#include <algorithm>
#include <atomic>

#include "base/bytes.h"
#include "base/cancel.h"
#include "base/fork.h"
#include "base/limits.h"
#include "record/crc32c.h"
#include "record/latency.h"
#include "record/version_tag.h"

namespace feedline {
namespace {

// A request costs about as much processor time as a megabyte does.
constexpr uint64_t kLargestRange = uint64_t{4} << 20;
constexpr uint64_t kSmallestRange = uint64_t{64} << 10;
// For a store that is near.
constexpr uint64_t kRangesAhead = 16;
constexpr uint64_t kRangesAheadInAll = 64;
// For a distant one, so many times what is read during a wait for a first byte are added. That
// multiplies the rate in each round trip, until something else limits it.
constexpr double kLatenciesAhead = 1.5;
constexpr uint64_t kMostRangesAhead = 256;
constexpr uint64_t kFilesForEachRange = 3;
// The window grows with what has been read, so that a look at the first records fetches little.
constexpr uint64_t kWindowGrowth = 16;
constexpr size_t kSmallestJoint = size_t{4} << 10;

struct LiveDownloads {
  std::atomic<int64_t> count{0};
};

uint64_t range_size() {
  // Each download has at least two ranges under way.
  const auto ranges = std::max<uint64_t>(kRangesAheadInAll, 2 * per_process<LiveDownloads>().count);
  return std::clamp(memory_limit.get() / (2 * ranges), kSmallestRange, kLargestRange);
}

// So many or, from a distant store, more.
uint64_t ranges_ahead(uint64_t if_near) {
  const uint64_t size = range_size();
  const uint64_t affordable = std::clamp(memory_limit.get() / 2 / size, if_near, kMostRangesAhead);
  const auto more = static_cast<uint64_t>(kLatenciesAhead * bytes_per_latency());
  return std::min(if_near + more / size, affordable);
}

uint32_t checksum_of(const Chunk& chunk) { return crc32c(chunk.bytes.data(), chunk.bytes.size()); }

// It shows the ranges themselves, and copies only what is needed across the end of one.
class DownloadStream final : public ByteSource {
 public:
  explicit DownloadStream(std::shared_ptr<Download> download) : download_(std::move(download)) {}

  const Chunk& peek(size_t need) override {
    while (chunk_.bytes.size() < need && !ended_) {
      check_cancelled();
      if (shown_ == range_.bytes.size()) {
        take_range();
      } else if (chunk_.bytes.size() <= shown_) {
        chunk_ = {range_.bytes.substr(shown_ - chunk_.bytes.size()), range_.owner};
        shown_ = range_.bytes.size();
        room_ = 0;
      } else {
        extend_copy(need);
      }
    }
    return chunk_;
  }

  void consume(size_t count) override { chunk_.bytes.remove_prefix(count); }

 private:
  void take_range() {
    range_ = {};
    shown_ = 0;
    range_ = download_->take();
    ended_ = range_.bytes.empty();
  }

  void extend_copy(size_t need) {
    const size_t held = chunk_.bytes.size();
    const size_t left = range_.bytes.size() - shown_;
    if (room_ == 0) {
      const size_t size = std::max(2 * held, std::min(need, 4 * held + left)) + kSmallestJoint;
      Buffer buffer = allocate_buffer(size);
      copy_bytes(buffer.data, chunk_.bytes.data(), held);
      chunk_ = {{buffer.data, held}, std::move(buffer.owner)};
      free_ = buffer.data + held;
      room_ = size - held;
    }
    const size_t count = std::min(room_, left);
    copy_bytes(free_, range_.bytes.data() + shown_, count);
    free_ += count;
    room_ -= count;
    shown_ += count;
    chunk_.bytes = {chunk_.bytes.data(), held + count};
  }

  std::shared_ptr<Download> download_;
  ReaderShare share_;
  Chunk range_;
  size_t shown_ = 0;  // Where `chunk_` ends in `range_`.
  Chunk chunk_;
  char* free_ = nullptr;  // Behind `chunk_`, if that is a copy.
  size_t room_ = 0;
  bool ended_ = false;
};

}  // namespace

uint64_t Download::largest_window() { return ranges_ahead(kRangesAhead) * range_size(); }

size_t Download::files_ahead() { return kFilesForEachRange * ranges_ahead(kRangesAhead); }

Download::Download(std::vector<Wanted> wanted) : wanted_(std::move(wanted)) {}

Download::~Download() { per_process<LiveDownloads>().count -= begun_ ? 1 : 0; }

std::shared_ptr<Download> Download::of(const std::string& path, const std::string& access) {
  if (!is_hosted(path)) return nullptr;
  auto download = std::make_shared<Download>(std::vector{Wanted{path, access}});
  download->next_file();
  return download;
}

uint64_t Download::begin_early(uint64_t most, std::optional<uint64_t>& usual_size, bool is_needed) {
  if (is_needed) earned_window_ = largest_window();
  if (files_.empty()) usual_size_ = usual_size;
  request_more(is_needed ? std::max(most, range_size()) : 1);
  if (files_.front().version) usual_size = size();
  return usual_size_.value_or(range_size());
}

void Download::next_file() {
  if (std::exchange(begun_, true)) {
    files_.pop_front();
  } else {
    ++per_process<LiveDownloads>().count;
  }
  if (files_.empty()) files_.push_back({wanted_.at(next_wanted_++)});
  taken_.clear();
}

std::unique_ptr<ByteSource> Download::stream(uint64_t offset) {
  const File& file = files_.front();
  if (file.ahead.empty() || file.ahead.front()->request().range.offset != offset) rewind(offset);
  taken_.clear();
  return std::make_unique<DownloadStream>(shared_from_this());
}

uint64_t Download::size() const { return files_.front().version.value_or(FileFacts{}).size; }

bool Download::is_encoded() const {
  return is_gzipped(files_.front().version.value_or(FileFacts{}));
}

void Download::forget_version() {
  rewind(0);
  files_.front().version.reset();
}

void Download::rewind(uint64_t offset) {
  files_.front().ahead.clear();
  files_.front().requested = offset;
}

uint64_t Download::window() const {
  const uint64_t sharers = std::max<int64_t>(per_process<LiveDownloads>().count, 1);
  const uint64_t share = ranges_ahead(kRangesAheadInAll) / sharers * range_size();
  return std::max(std::min({earned_window_, share, largest_window()}), 2 * range_size());
}

// The first reply tells the size, which spares a request.
void Download::learn_version(File& file) {
  if (file.version || file.ahead.empty()) return;
  const Transfer::Reply* first = file.ahead.front()->arrived();
  if (first == nullptr) return;
  file.version = first->version;
  file.requested = file.ahead.front()->request().range.offset + first->chunk.bytes.size();
  usual_size_ = first->version.size;
}

void Download::request_more(uint64_t most) {
  std::vector<TransferPtr> fresh;
  const auto request = [&fresh](File& file, uint64_t size) {
    size = std::min(size, file.part.end - file.requested);
    const ByteRange range{std::exchange(file.requested, file.requested + size), size};
    fresh.push_back(std::make_shared<Transfer>(
        Transfer::Request{file.name, range, file.version, file.access, false, file.checked}));
    file.ahead.push_back(fresh.back());
  };
  uint64_t held = 0;
  uint64_t distance = 0;  // From the reader to the start of the file.
  // A file's first range must be back when the window reaches it, to tell how much more there is.
  const size_t most_files = files_ahead();
  for (size_t at = 0; distance < 2 * most && at < most_files; ++at) {
    if (at == files_.size()) {
      if (next_wanted_ == wanted_.size() || held >= most + most / 4) break;
      files_.push_back({wanted_[next_wanted_++]});
    }
    File& file = files_[at];
    learn_version(file);
    if (!file.version) {
      // The very first range is short, since nothing can start before it has come.
      if (file.ahead.empty()) request(file, usual_size_ ? range_size() : range_size() / 4);
      held += std::min(usual_size_.value_or(0), range_size());
      distance += usual_size_.value_or(2 * most);
      continue;
    }
    const uint64_t end = std::min<uint64_t>(file.version->size, file.part.end);
    const uint64_t start =
        file.ahead.empty() ? file.requested : file.ahead[0]->request().range.offset;
    while (distance + file.requested - start < most && file.requested < end) {
      request(file, std::min(range_size(), end - file.requested));
    }
    held += file.requested - start;
    distance += end - std::min(start, end);
  }
  if (fresh.empty()) return;
  try {
    file_host().start(fresh);
  } catch (const Error& error) {
    for (const TransferPtr& transfer : fresh) transfer->fail(error);
  }
}

Chunk Download::take() {
  File& file = files_.front();
  if (file.ahead.empty()) request_more(window());
  if (file.ahead.empty()) return {};
  const uint64_t offset = file.ahead.front()->request().range.offset;
  Chunk chunk;
  try {
    chunk = file.ahead.front()->wait().chunk;
  } catch (const Error& error) {
    rewind(offset);
    // The same outage has failed those for the next files too.
    for (size_t at = 1; error.code == Code::kUnavailable && at < files_.size(); ++at) {
      files_[at] = {Wanted(files_[at])};
    }
    throw;
  }
  learn_version(file);
  file.ahead.pop_front();
  earned_window_ += kWindowGrowth * chunk.bytes.size();
  note_bytes_read(chunk.bytes.size());
  request_more(window());
  if (chunk.bytes.empty()) return chunk;
  // The last may still be forgotten, once the record that goes on in this one has been checked.
  if (taken_.size() > 1) taken_[taken_.size() - 2].sum_up();
  taken_.push_back({{offset, chunk.bytes.size()}, chunk});
  return chunk;
}

uint32_t Download::Taken::sum_up() {
  if (!unsummed.bytes.empty()) checksum = checksum_of(std::exchange(unsummed, {}));
  return checksum;
}

void Download::forget_before(uint64_t offset) {
  while (!taken_.empty() && taken_[0].range.offset + taken_[0].range.size <= offset) {
    taken_.pop_front();
  }
}

bool Download::confirm(uint64_t offset) {
  const File& file = files_.front();
  std::deque<std::pair<Taken*, TransferPtr>> again;
  // The newest first: it is the likeliest to be wrong.
  for (auto next = taken_.rbegin();; again.pop_front()) {
    for (; next != taken_.rend() && next->range.offset + next->range.size > offset &&
           again.size() < kRangesAhead / 2;
         ++next) {
      if (!next->confirmed)
        again.emplace_back(&*next, start_transfer({file.name, next->range, {}, file.access, true}));
    }
    if (again.empty()) return true;
    const auto& [taken, transfer] = again.front();
    Transfer::Reply reply = transfer->wait();
    reply.chunk.bytes = reply.chunk.bytes.substr(0, taken->range.size);
    if (reply.version != file.version || checksum_of(reply.chunk) != taken->sum_up()) return false;
    taken->confirmed = true;
  }
}

}  // namespace feedline
