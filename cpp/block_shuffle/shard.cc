#include "block_shuffle/shard.h"

#include <map>
#include <unordered_map>

#include "base/cancel.h"
#include "base/fork.h"
#include "base/pool.h"
#include "block_shuffle/range_search.h"
#include "record/file_host.h"
#include "record/frame_finder.h"

namespace feedline {
namespace {

// For a mutex whose holder may be waiting for a store.
std::unique_lock<std::timed_mutex> lock_patiently(std::timed_mutex& mutex) {
  std::unique_lock lock(mutex, std::try_to_lock);
  if (lock) return lock;
  const pool::Waiting waiting;
  while (!lock.try_lock_until(std::chrono::system_clock::now() + kBetweenInterruptChecks)) {
    check_interrupted();
  }
  return lock;
}

}  // namespace

Shard::Shard(const std::string& path, const std::string& access) : Shard(path, access, {}) {}

Shard::Shard(const std::string& path, const std::string& access, Chunk head)
    : bytes_(path, access, head) {
  if (bytes_.hosted() && size() > 0 && !starts_frame(head.bytes, 0) &&
      compression_of(head.bytes) == Compression::kNone) {
    head = bytes_.read(0, std::ssize(head.bytes), Fetch::kUntilRepeated);
  }
  if (!starts_frame(head.bytes, 0)) return;
  const auto length = load<uint64_t>(head.bytes.data());
  first_frame_ = static_cast<int64_t>(length + kEmptyFrame);
  const std::string_view payload = head.bytes.substr(kHeaderSize, length);
  holds_files_ = find_header(payload) < payload.size();
}

const Outline& Shard::outline() const {
  const auto lock = lock_patiently(mutex_);
  return outline_ ? *outline_ : outline_.emplace(bytes_);
}

std::optional<Found> Shard::search(const Cuts& cuts, int64_t range) const {
  const int64_t start = cuts.border(range);
  const int64_t end = cuts.border(range + 1);
  if (start == end) return Found{};
  std::optional<Found> found = search_range(bytes_, start, end, first_frame_);
  // Among records that outgrow a range, small ones may be those of a file inside another record.
  if (found && found->records.size() > 1 && first_frame_ > cuts.total / cuts.count) found.reset();
  return found;
}

Found Shard::read(const Cuts& cuts, int64_t range, bool outlined) const {
  // Outlining a hosted file would fetch it twice.
  outlined = holds_files_ || (outlined && !bytes_.hosted());
  if (std::optional<Found> found = outlined ? std::nullopt : search(cuts, range)) {
    return std::move(*found);
  }
  int64_t next_header = 0;
  Found found = outline().read(cuts.border(range), cuts.border(range + 1), next_header);
  if (outlined || (found.records.empty() && found.errors.empty())) return found;
  // A range that lies wholly within a record cannot tell, so the range of that record does.
  while (cuts.border(++range) < next_header) {
    const std::optional<Found> inner = search(cuts, range);
    if (!inner || inner->records.empty() || inner->records[0].offset == next_header) continue;
    throw error_at({bytes_.path(), -1, inner->records[0].offset}, Code::kFailedPrecondition,
                   Blame::kOther,
                   "A record here holds a TFRecord file that is longer than a range of "
                   "block_shuffle, which cannot tell its records from the outer file's, and may "
                   "have given some. Use global_shuffle or shuffle for this file.");
  }
  return found;
}

struct Shards::Examined {
  struct Entry {
    std::timed_mutex mutex;
    std::optional<Shard> shard;
  };
  using Epoch = std::pair<int64_t, uint64_t>;  // A plan and one of its epochs.
  struct ByEpoch {
    std::mutex mutex;
    std::map<Epoch, std::weak_ptr<Examined>> all;
  };

  // It lasts while some stage of that epoch has it.
  static std::shared_ptr<Examined> of(Epoch epoch) {
    auto& [mutex, all] = per_process<ByEpoch>();
    const std::lock_guard lock(mutex);
    std::erase_if(all, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<Examined> examined = all[epoch].lock();
    if (!examined) all[epoch] = examined = std::make_shared<Examined>();
    return examined;
  }

  Entry& entry(const std::string& path) {
    const std::lock_guard lock(mutex);
    return by_path[path];
  }

  std::mutex mutex;
  std::unordered_map<std::string, Entry> by_path;
};

Shards::Shards(const Attr& attrs, uint64_t epoch)
    : paths_(attrs["paths"].tensor()),
      access_(attrs["access"].is_none() ? "" : attrs["access"].text()),
      compression_(compression_named(attrs["compression"].text())),
      examined_(Examined::of({attrs["plan_number"].integer(), epoch})) {
  if (paths_.dtype() != DType::kString) {
    invalid("File names must be strings, not ", paths_.dtype(), ".");
  }
  if (!attrs["slices"].is_none()) slices_ = attrs["slices"].integers();
}

std::string Shards::path(int64_t file) const {
  return plain_name(paths_.data<std::string_view>()[file]);
}

Slice Shards::slice(int64_t file) const {
  if (slices_.empty()) return {};
  const int64_t take = slices_.at(2 * file + 1);
  return {slices_.at(2 * file), take < 0 ? INT64_MAX : take};
}

const Shard& Shards::examine(int64_t file) const {
  const std::string name = path(file);
  Examined::Entry& entry = examined_->entry(name);
  const auto lock = lock_patiently(entry.mutex);
  return entry.shard ? *entry.shard : entry.shard.emplace(name, access_);
}

bool Shards::can_cut(int64_t file) const {
  const Shard& shard = examine(file);
  return compression_ == Compression::kNone && slice(file).is_whole() &&
         (shard.first_frame() > 0 || shard.size() == 0);
}

}  // namespace feedline
