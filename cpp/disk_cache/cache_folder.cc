#include "disk_cache/cache_folder.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <iomanip>
#include <mutex>
#include <optional>
#include <sstream>

#include "base/fork.h"
#include "disk_cache/byte_lock.h"

namespace feedline {
namespace {

namespace fs = std::filesystem;

// The number is the version of the format (see docs/formats.md).
constexpr std::string_view kFolderName = "feedline-ranges-1";
constexpr std::string_view kExtension = ".ranges";
// A write may touch a page more at each end of the data, and of the checksums.
constexpr uint64_t kWriteSlack = uint64_t{16} << 10;
constexpr std::chrono::seconds kLedgerPatience{5};

using Total = std::array<uint64_t, 2>;

Total total_in(const Descriptor& ledger, const std::string& path) {
  Total held{};
  ledger.read_at(0, reinterpret_cast<char*>(held.data()), sizeof held, path);
  return held;
}

struct Writers {
  // A holder that gets nowhere may stay stopped for hours, so it is waited for only once.
  bool lock(const ByteLocks& locks, const Descriptor& ledger, const std::string& path) {
    while (!locks.try_lock({0, 1})) {
      const Total seen = total_in(ledger, path);
      if (seen == stalled_at) return false;
      if (!locks.wait_until_free({0, 1}, kLedgerPatience)) stalled_at = seen;
    }
    stalled_at.reset();
    return true;
  }

  std::mutex turn;  // Spares the threads of one process from polling for the ledger.
  std::optional<Total> stalled_at;
};

}  // namespace

CacheFolder::CacheFolder(const std::string& root, uint64_t limit)
    : folder_(fs::path(root) / kFolderName), limit_(limit) {}

std::string CacheFolder::path_of(uint64_t high, uint64_t low) const {
  std::ostringstream path;
  path.imbue(std::locale::classic());
  path << folder_ << '/' << std::hex << std::setfill('0') << std::setw(16) << high << std::setw(16)
       << low << kExtension;
  return path.str();
}

Descriptor CacheFolder::open(const std::string& path) const {
  // Only for its owner, since others may have no right to read the store.
  mkdir(folder_.c_str(), S_IRWXU);
  return {path, O_RDWR | O_CREAT | O_NOFOLLOW};
}

std::vector<CacheFolder::Entry> CacheFolder::entries() const {
  std::vector<Entry> found;
  std::error_code error;
  for (fs::directory_iterator file(folder_, error), end; file != end; file.increment(error)) {
    struct stat status {};
    if (file->path().extension() != kExtension || lstat(file->path().c_str(), &status) != 0)
      continue;
    found.push_back({file->path(), uint64_t{512} * status.st_blocks, modified_at(status)});
  }
  std::ranges::sort(found, {}, &Entry::used);
  return found;
}

uint64_t CacheFolder::evict(uint64_t wanted_room, const std::string& spared) const {
  const std::vector<Entry> all = entries();
  uint64_t total = 0;
  for (const Entry& entry : all) total += entry.bytes;
  // Listing the folder is slow, so it makes room for many writes.
  const uint64_t most = limit_ - limit_ / 16;
  for (const Entry& entry : all) {
    if (total + wanted_room <= most) break;
    if (entry.path != spared && unlink(entry.path.c_str()) == 0) total -= entry.bytes;
  }
  return total;
}

// The ledger holds a bound on the folder's size, and its complement as a check. It rises before
// each write, so a kill can only leave it too high, which the next eviction puts right.
void CacheFolder::grow(const std::string& path, uint64_t bytes,
                       const std::function<void()>& write) const {
  bytes += kWriteSlack;
  if (bytes > limit_) return;
  const pool::Waiting waiting;
  Writers& writers = per_process<Writers>();
  const std::lock_guard turn(writers.turn);
  const Descriptor ledger = open(ledger_path());
  const ByteLocks locks(ledger);
  if (!writers.lock(locks, ledger, ledger_path())) return;
  Total held = total_in(ledger, ledger_path());
  uint64_t total = held[0];
  if (total != ~held[1] || total + bytes > limit_) total = evict(bytes, path);
  if (total + bytes > limit_) return;
  held = {total + bytes, ~(total + bytes)};
  ledger.write_all({reinterpret_cast<const char*>(held.data()), sizeof held}, ledger_path());
  write();
}

}  // namespace feedline
