#include "disk_cache/disk_cache.h"

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "base/bytes.h"
#include "base/fork.h"
#include "disk_cache/cached_object.h"
#include "record/version_tag.h"

namespace feedline {
namespace {

using Request = Transfer::Request;
using Reply = Transfer::Reply;
using Ranges = std::vector<ByteRange>;

// Each request has a thread and a descriptor, and mostly waits.
constexpr int kMostAtOnce = 64;
// For a range that another request is fetching.
constexpr std::chrono::seconds kFetchPatience{30};

struct Cache {
  CacheFolder folder;
  Identify identify;
};

// Null while the cache is off. None is ever freed, since requests may still be using it.
std::atomic<const Cache*> current_cache{nullptr};

// Asking the host or the store for each request would be slow.
class KnownObjects {
 public:
  struct Facts {
    std::string identity;
    FileFacts confirmed = {};  // The version that the store last showed.
  };

  std::optional<Facts> find(const Request& request) {
    const std::lock_guard lock(mutex_);
    const auto found = facts_.find(request.access + request.path);
    return found == facts_.end() ? std::nullopt : std::optional(found->second);
  }
  void note(const Request& request, const Facts& facts) {
    const std::lock_guard lock(mutex_);
    if (facts_.size() == kMostKnown) facts_.clear();
    facts_[request.access + request.path] = facts;
  }
  void clear() {
    const std::lock_guard lock(mutex_);
    facts_.clear();
  }

 private:
  static constexpr size_t kMostKnown = 100'000;

  std::mutex mutex_;
  std::unordered_map<std::string, Facts> facts_;
};

// Locks those blocks of `range` that nobody else is fetching, in pieces as long as can be had.
void claim(const ByteLocks& locks, ByteRange range, Ranges& own, Ranges& others) {
  const uint64_t half = (range.size / CachedObject::kBlock + 1) / 2 * CachedObject::kBlock;
  if (locks.try_lock(range)) {
    append_range(own, range);
  } else if (range.size <= CachedObject::kBlock) {
    append_range(others, range);
  } else {
    claim(locks, {range.offset, half}, own, others);
    claim(locks, {range.offset + half, range.size - half}, own, others);
  }
}

// Answers one request, on a thread that may wait.
class Lookup {
 public:
  Lookup(const FileHost& store, const Cache& cache, Request request)
      : store_(store), cache_(cache), request_(std::move(request)) {}

  Reply answer() {
    if (request_.again) return compared_with_store();
    const ByteRange wanted = request_.range;
    const bool is_opening = !request_.version;
    Reply first = is_opening ? start({0, 1})->wait() : Reply{{}, *request_.version};
    const FileFacts version = first.version;
    // A server that ignores ranges has sent it all.
    if (is_opening && wanted.offset == 0 && first.chunk.bytes.size() == version.size) return first;
    if (wanted.offset >= version.size || !open(version)) return start(wanted)->wait();
    request_.version = version;
    if (is_opening) note_confirmed();

    span_ = object_->blocks_around(wanted);
    const auto mapping =
        request_.checked && object_->has(span_) ? object_->mapping(request_.path) : nullptr;
    if (!mapping) fill();
    if (known_.confirmed != version) {
      start({0, 1})->wait();
      note_confirmed();
    }
    object_->mark_used();
    if (mapping) return {mapped_chunk(mapping, wanted), version};
    return {{loaded(wanted), std::move(buffer_.owner)}, version};
  }

 private:
  TransferPtr start(ByteRange range) const {
    auto transfer = std::make_shared<Transfer>(
        Request{request_.path, range, request_.version, request_.access});
    store_.start({&transfer, 1});
    return transfer;
  }

  // False if the store does not tell versions apart, or the disk fails.
  bool open(FileFacts version) {
    if (!has_mark(version)) return false;
    try {
      const auto known = per_process<KnownObjects>().find(request_);
      known_ = known ? *known : KnownObjects::Facts{cache_.identify(request_)};
      object_.emplace(cache_.folder, known_.identity, version);
    } catch (const Error&) {
      return false;
    }
    return true;
  }

  void note_confirmed() {
    known_.confirmed = *request_.version;
    per_process<KnownObjects>().note(request_, known_);
  }

  char* place_of(uint64_t offset) const { return buffer_.data + (offset - span_.offset); }
  std::string_view loaded(ByteRange range) const {
    return std::string_view(buffer_.data, span_.size)
        .substr(range.offset - span_.offset, range.size);
  }

  // Returns what is still missing.
  Ranges load(const Ranges& ranges) {
    const pool::Waiting waiting;
    Ranges missing;
    for (const ByteRange range : ranges) object_->load(range, place_of(range.offset), missing);
    return missing;
  }

  void fetch(const Ranges& ranges) {
    std::vector<TransferPtr> transfers;
    for (const ByteRange range : ranges) transfers.push_back(start(range));
    for (const TransferPtr& transfer : transfers) {
      const ByteRange range = transfer->request().range;
      const std::string_view bytes = transfer->wait().chunk.bytes;
      if (bytes.size() != range.size) fail(Code::kInternal, "The host gave a part of a range.");
      note_confirmed();
      copy_bytes(place_of(range.offset), bytes.data(), bytes.size());
      object_->store(range.offset, bytes);
    }
  }

  // It holds no lock while it waits for another, so two requests cannot wait for each other.
  void fill() {
    buffer_ = allocate_buffer(span_.size);
    for (Ranges missing = load({span_}); !missing.empty(); missing = load(missing)) {
      Ranges others;
      {
        const ByteLocks locks(object_->file());
        Ranges own;
        for (const ByteRange range : missing) claim(locks, range, own, others);
        fetch(load(own));  // Somebody may just have stored some.
      }
      missing = std::move(others);
      if (!missing.empty() &&
          !ByteLocks(object_->file()).wait_until_free(missing.front(), kFetchPatience)) {
        return fetch(missing);
      }
    }
  }

  // Bytes that went wrong on their way from the store were sealed as they came.
  Reply compared_with_store() {
    Reply reply = start(request_.range)->wait();
    const ByteRange range{request_.range.offset, reply.chunk.bytes.size()};
    if (range.size == 0 || !open(reply.version)) return reply;
    span_ = object_->blocks_around(range);
    buffer_ = allocate_buffer(span_.size);
    // Blocks that are missing are left as they are, and so compare equal.
    copy_bytes(place_of(range.offset), reply.chunk.bytes.data(), range.size);
    load({span_});
    if (loaded(range) != reply.chunk.bytes) object_->discard();
    return reply;
  }

  const FileHost& store_;
  const Cache& cache_;
  Request request_;
  KnownObjects::Facts known_;
  std::optional<CachedObject> object_;
  ByteRange span_;  // The whole blocks that `buffer_` is for.
  Buffer buffer_;
};

// Runs tasks on the pool, in order, and only so many at once.
class Backlog {
 public:
  void add(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    if (running_ == kMostAtOnce) return;
    ++running_;
    pool::submit([this] { work_off(); });
  }

 private:
  void work_off() {
    std::unique_lock lock(mutex_);
    while (!tasks_.empty()) {
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
    --running_;
  }

  std::mutex mutex_;
  std::deque<std::function<void()>> tasks_;
  int running_ = 0;
};

class CachingHost final : public FileHost {
 public:
  explicit CachingHost(const FileHost& store) : store_(store) {}

  void start(std::span<const TransferPtr> transfers) const override {
    const Cache* cache = current_cache;
    if (cache == nullptr) return store_.start(transfers);
    for (const TransferPtr& transfer : transfers) {
      per_process<Backlog>().add([this, cache, request = transfer->request(),
                                  dropped = transfer->dropped(), wanted = std::weak_ptr(transfer)] {
        const WorkingFor working_for(dropped.get());
        serve(Lookup(store_, *cache, request), wanted);
      });
    }
  }

  void write(const std::string& path, const std::string& access,
             std::string_view bytes) const override {
    store_.write(path, access, bytes);
  }

 private:
  static void serve(Lookup lookup, const std::weak_ptr<Transfer>& wanted) {
    Error failure(Code::kInternal, "");
    try {
      check_cancelled();
      Reply reply = lookup.answer();
      if (const TransferPtr transfer = wanted.lock()) transfer->complete(std::move(reply));
      return;
    } catch (const Error& error) {
      failure = error;
    } catch (const std::bad_alloc& error) {
      failure = Error(Code::kResourceExhausted, error.what());
    } catch (const std::exception& error) {
      failure.message = error.what();
    }
    if (const TransferPtr transfer = wanted.lock()) transfer->fail(std::move(failure));
  }

  const FileHost& store_;
};

}  // namespace

const FileHost* with_disk_cache(const FileHost& store) { return new CachingHost(store); }

void set_disk_cache(const std::string& folder, uint64_t limit, Identify identify) {
  if (limit == 0) {
    current_cache = nullptr;
    return;
  }
  Cache cache{{folder, limit}, std::move(identify)};
  cache.folder.require_writable();
  static auto* const all = new std::deque<Cache>;
  current_cache = &all->emplace_back(std::move(cache));
}

void doubt_cached_versions() {
  if (current_cache != nullptr) per_process<KnownObjects>().clear();
}

}  // namespace feedline
