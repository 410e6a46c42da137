#include "record/mapping.h"

#include <pthread.h>
#include <sys/mman.h>
#ifdef __linux__
#include <sys/vfs.h>
#else
#include <sys/mount.h>
#endif

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/serial_time.h"

namespace feedline {

// Its address, as a string's, is what origins hold.
struct FileVersion : std::string {
  explicit FileVersion(const std::string& path) : std::string(path) {}

  std::vector<const Mapping*> mappings;
  bool changed = false;
  bool named = false;  // Its address has been given out, so it is never freed.
};

namespace {

// A number that changes every few milliseconds.
int64_t clock_tick() {
  timespec now{};
#ifdef __APPLE__
  clock_gettime(CLOCK_MONOTONIC_RAW_APPROX, &now);
#else
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
#endif
  return now.tv_sec + now.tv_nsec;
}

struct Versions {
  using Clock = std::chrono::steady_clock;
  // After a look for edits, so many times as long passes without one.
  static constexpr int kRest = 100;

  void look_for_edits() {
    // The exact clock is too slow to read for every small element.
    const int64_t tick = clock_tick();
    if (std::exchange(last_tick, tick) == tick && ++calls % 16 != 0) return;
    const Clock::time_point start = Clock::now();
    if (start < next_look) return;
    for (const Mapping* mapping : mappings) mapping->look_for_edit();
    // A thread that was descheduled meanwhile must not put off the next look for long.
    const Clock::duration most = std::chrono::microseconds(10) * std::ssize(mappings);
    next_look = start + kRest * std::min(Clock::now() - start, most);
  }

  bool has_changed(FileVersion& version) {
    if (!version.changed && !all_intact(version.mappings)) version.changed = ever_changed = true;
    return version.changed;
  }

  FileVersion& current(const std::string& path) {
    FileVersion*& version = by_path[path];
    if (version != nullptr && !version->mappings.empty()) version->mappings.back()->look_for_edit();
    if (version == nullptr || has_changed(*version)) version = new FileVersion(path);
    return *version;
  }

  static bool all_intact(const std::vector<const Mapping*>& mappings) {
    return std::all_of(mappings.begin(), mappings.end(), std::mem_fn(&Mapping::intact));
  }

  TimedMutex mutex{"the lock of the mapped files"};
  std::unordered_map<std::string, FileVersion*> by_path;
  std::vector<const Mapping*> mappings;
  bool ever_changed = false;
  Clock::time_point next_look;
  int64_t last_tick = 0;
  uint64_t calls = 0;
};

// It crosses a fork, with the mappings.
Versions& versions() {
  static Versions* const instance = [] {
    const auto unlock = [] { versions().mutex.unlock(); };
    pthread_atfork([] { versions().mutex.lock(); }, unlock, unlock);
    return new Versions();
  }();
  return *instance;
}

// Made before any thread of ours runs, so that no fork finds it half made.
[[maybe_unused]] const Versions& kEarlyVersions = versions();

// Over a network each page fault is a round trip, and a lost connection is a signal.
bool is_remote(const Descriptor& file) {
  struct statfs system {};
  if (fstatfs(file.number(), &system) != 0) return true;
#ifdef __linux__
  // NFS, SMB, CIFS, SMB2, FUSE, Ceph, Lustre, 9P, GPFS, BeeGFS, AFS.
  constexpr std::array<uint32_t, 11> kRemote = {0x6969,     0x517B,     0xFF534D42, 0xFE534D42,
                                                0x65735546, 0x00C36400, 0x0BD00BD0, 0x01021997,
                                                0x47504653, 0x19830326, 0x5346414F};
  return std::count(kRemote.begin(), kRemote.end(), static_cast<uint32_t>(system.f_type)) > 0;
#else
  return (system.f_flags & MNT_LOCAL) == 0;
#endif
}

}  // namespace

std::shared_ptr<const Mapping> Mapping::of(const Descriptor& file, size_t size,
                                           const std::string& path) {
  if (size == 0 || is_remote(file)) return nullptr;
  const struct stat status = file.status(path);
  const void* data = timed_as(
      kAddressSpace, [&] { return mmap(nullptr, size, PROT_READ, MAP_SHARED, file.number(), 0); });
  if (data == MAP_FAILED) return nullptr;
  std::shared_ptr<const Mapping> mapping(
      new Mapping({static_cast<const char*>(data), size}, path, status));
  return mapping->guard_.active() ? mapping : nullptr;
}

Mapping::Mapping(std::string_view bytes, const std::string& path, const struct stat& status)
    : pages_{bytes}, guard_(bytes), status_(status) {
  if (!guard_.active()) return;
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const std::string_view last_page = bytes.substr((bytes.size() - 1) / page * page);
  const size_t in_last_page = std::max<size_t>(last_page.find_last_not_of('\0') + 1, 1);
  const size_t end = bytes.size() - last_page.size() + in_last_page;
  const size_t count = std::min(end, tail_copy_.size());
  tail_ = bytes.substr(end - count, count);
  tail_.copy(tail_copy_.data(), count);

  const std::lock_guard lock(versions().mutex);
  FileVersion& version = versions().current(path);
  version.mappings.reserve(version.mappings.size() + 1);
  versions().mappings.push_back(this);
  version.mappings.push_back(this);
  version_ = &version;
}

Mapping::~Mapping() {
  if (version_ == nullptr) return;
  Versions& all = versions();
  BusGuard::renew();
  look_for_edit();
  const std::lock_guard lock(all.mutex);
  if (!intact()) version_->changed = all.ever_changed = true;
  std::erase(all.mappings, this);
  std::erase(version_->mappings, this);
  if (version_->named || !version_->mappings.empty()) return;
  const auto entry = all.by_path.find(*version_);
  if (entry != all.by_path.end() && entry->second == version_) all.by_path.erase(entry);
  delete version_;
}

Mapping::Pages::~Pages() {
  timed_as(kAddressSpace, [this] { munmap(const_cast<char*>(bytes.data()), bytes.size()); });
}

void Mapping::expect_long_reads() const {
  char* const data = const_cast<char*>(bytes().data());
  madvise(data, bytes().size(), MADV_SEQUENTIAL);
#ifdef MADV_HUGEPAGE
  // A reader touches only headers, and so misses the small pages that would set off read-ahead.
  // Huge ones are also far cheaper to map, in this epoch and the next.
  madvise(data, bytes().size(), MADV_HUGEPAGE);
#endif
}

bool Mapping::intact() const {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const bool same = tail_ == std::string_view(tail_copy_.data(), tail_.size());
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return same && !guard_.tripped() && !edited_.load(std::memory_order_relaxed);
}

void Mapping::look_for_edit() const {
  struct stat now {};
  if (stat(version_->c_str(), &now) == 0 && now.st_dev == status_.st_dev &&
      now.st_ino == status_.st_ino && now.st_size == status_.st_size &&
      modified_at(now) != modified_at(status_)) {
    edited_ = true;
  }
}

void Mapping::check() const {
  if (!intact()) throw changed_file_error(*version_);
}

const std::string* name_file_version(const std::string& path) {
  BusGuard::renew();
  const std::lock_guard lock(versions().mutex);
  FileVersion& version = versions().current(path);
  version.named = true;
  return &version;
}

bool has_changed(const std::string* version) {
  const std::lock_guard lock(versions().mutex);
  versions().look_for_edits();
  return versions().has_changed(*static_cast<FileVersion*>(const_cast<std::string*>(version)));
}

bool any_may_have_changed(size_t effort) {
  Versions& all = versions();
  const std::lock_guard lock(all.mutex);
  all.look_for_edits();
  return all.ever_changed || all.mappings.size() > effort || !Versions::all_intact(all.mappings);
}

Error changed_file_error(const std::string& path) {
  return error_at({path}, Code::kDataLoss, Blame::kOther,
                  "The file was shortened or overwritten while it was being read, or its disk "
                  "failed. To replace a file that is in use, write a new one and rename it.");
}

}  // namespace feedline
