// Files that the host program serves. The core asks for ranges of them, and the host fetches those
// on threads of its own. What a name means, and where the bytes come from, is the host's concern.
// Any thread may use all of this.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/cancel.h"
#include "base/error.h"
#include "record/byte_source.h"
#include "record/range_source.h"

namespace feedline {

// How often bytes may fail their checksum, and differ each time, before the store gets the blame.
inline constexpr int kMostRefetches = 4;

// Whether `name` starts with a scheme other than "file://". This is the one rule for both
// languages.
bool is_hosted(std::string_view name);
// `name` without a leading "file://".
std::string plain_name(std::string_view name);

// One request. Dropping it tells the host to stop.
class Transfer : NotCopyable {
 public:
  struct Request {
    std::string path;
    ByteRange range;
    std::optional<FileFacts> version;  // Any other is an error.
    std::string access = {};           // Opaque: the host gave it with the name, and gets it back.
    bool again = false;    // What came for it before is in doubt, so no cache may answer.
    bool checked = false;  // The caller finds wrong bytes itself, and then asks again.
  };
  struct Reply {
    // Fewer bytes where the file ends sooner. Without a version in the request, possibly more.
    Chunk chunk;
    FileFacts version;
  };

  explicit Transfer(Request request) : request_(std::move(request)) {}
  ~Transfer() { dropped_->raise(); }
  const Request& request() const { return request_; }
  std::shared_ptr<const CancelFlag> dropped() const { return dropped_; }

  void complete(Reply reply);
  void fail(Error error);

  // Null unless it has succeeded.
  const Reply* arrived();
  const Reply& wait();

 private:
  Request request_;
  std::shared_ptr<CancelFlag> dropped_ = std::make_shared<CancelFlag>();
  std::mutex mutex_;
  std::condition_variable ended_;
  std::optional<Reply> reply_;
  std::optional<Error> error_;
};

using TransferPtr = std::shared_ptr<Transfer>;

class FileHost {
 public:
  virtual ~FileHost() = default;

  // Returns at once.
  virtual void start(std::span<const TransferPtr> transfers) const = 0;
  virtual void write(const std::string& path, const std::string& access,
                     std::string_view bytes) const = 0;
};

// `host` must last as long as the process.
void set_file_host(const FileHost* host);
const FileHost& file_host();

TransferPtr start_transfer(Transfer::Request request);

Error unsteady_store_error(const std::string& path);

// Calls `body` for 0 to count - 1 on the pool. While some calls wait, more of them run than there
// are cores. This thread answers Ctrl-C meanwhile, and calls `on_wait` now and then. The first
// exception stops the rest, and is rethrown.
void overlap_waits(
    size_t count, const std::function<void(size_t)>& body,
    const std::function<void()>& on_wait = [] {});

}  // namespace feedline
