#include "record/download.h"

#include <algorithm>
#include <atomic>

#include "base/bytes.h"
#include "base/fork.h"
#include "base/limits.h"
#include "record/crc32c.h"

namespace feedline {
namespace {

// A request costs about as much processor time as a megabyte does.
constexpr uint64_t kLargestRange = uint64_t{4} << 20;
constexpr uint64_t kSmallestRange = uint64_t{64} << 10;
constexpr uint64_t kRangesAhead = 16;
constexpr uint64_t kRangesAheadInAll = 64;
// The window grows with what has been read, so that a look at the first records fetches little.
constexpr uint64_t kWindowGrowth = 16;
constexpr size_t kStreamChunk = size_t{1020} << 10;  // With a small record's tail, 1 MiB.

struct LiveDownloads {
  std::atomic<int64_t> count{0};
};

uint64_t range_size() {
  // Each download has at least two ranges under way.
  const auto ranges = std::max<uint64_t>(kRangesAheadInAll, 2 * per_process<LiveDownloads>().count);
  return std::clamp(memory_limit.get() / (2 * ranges), kSmallestRange, kLargestRange);
}

uint32_t checksum_of(const Chunk& chunk) { return crc32c(chunk.bytes.data(), chunk.bytes.size()); }

// It copies, so that a record in a shuffle buffer does not pin a whole range.
class DownloadStream final : public BufferedSource {
 public:
  explicit DownloadStream(std::shared_ptr<Download> download, size_t chunk_size)
      : BufferedSource(chunk_size), download_(std::move(download)) {}

 private:
  size_t read(char* to, size_t room) override {
    if (range_.bytes.empty()) {
      range_ = {};
      range_ = download_->take();
    }
    const size_t count = std::min(room, range_.bytes.size());
    copy_bytes(to, range_.bytes.data(), count);
    range_.bytes.remove_prefix(count);
    return count;
  }

  std::shared_ptr<Download> download_;
  Chunk range_;
};

}  // namespace

uint64_t Download::largest_window() { return kRangesAhead * range_size(); }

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
  const size_t chunk_size = std::min<uint64_t>(usual_size_.value_or(kStreamChunk), kStreamChunk);
  return std::make_unique<DownloadStream>(shared_from_this(),
                                          std::max<size_t>(chunk_size, kSmallestRange));
}

uint64_t Download::size() const { return files_.front().version.value_or(FileFacts{}).size; }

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
  const uint64_t ranges = std::clamp<uint64_t>(kRangesAheadInAll / sharers, 2, kRangesAhead);
  return std::clamp(earned_window_, 2 * range_size(), ranges * range_size());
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
    fresh.push_back(
        std::make_shared<Transfer>(Transfer::Request{file.name, range, file.version, file.access}));
    file.ahead.push_back(fresh.back());
  };
  uint64_t held = 0;
  uint64_t distance = 0;  // From the reader to the start of the file.
  // A file's first range must be back when the window reaches it, to tell how much more there is.
  for (size_t at = 0; distance < 2 * most && at < kFilesAhead; ++at) {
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
  request_more(window());
  if (!chunk.bytes.empty()) {
    taken_.push_back({{offset, chunk.bytes.size()}, checksum_of(chunk), false});
  }
  return chunk;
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
    if (reply.version != file.version || checksum_of(reply.chunk) != taken->checksum) return false;
    taken->confirmed = true;
  }
}

}  // namespace feedline
