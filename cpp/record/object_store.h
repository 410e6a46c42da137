// Files that are named by URLs. The core asks for ranges of them, and the host program fetches
// those on threads of its own, with its own clients and retries. Any thread may use all of this.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "record/byte_source.h"
#include "record/range_source.h"

namespace feedline {

// How often bytes may fail their checksum, and differ each time, before the store gets the blame.
inline constexpr int kMostRefetches = 4;

bool is_url(std::string_view path);
// `access` is the host's handle for some credentials. It goes into a URL, and leaves a path alone.
std::string with_access(std::string_view path, std::string_view access);

// The size of an object, and in place of a time a number that differs for each of its versions.
using ObjectVersion = RangeSource::Facts;

// One request. Dropping it tells the host to stop.
class Transfer {
 public:
  struct Request {
    std::string path;
    ByteRange range;
    std::optional<ObjectVersion> version;  // Any other is an error.
  };
  struct Reply {
    // Fewer bytes where the object ends sooner. Without a version in the request, possibly more.
    Chunk chunk;
    ObjectVersion version;
  };

  explicit Transfer(Request request) : request_(std::move(request)) {}
  const Request& request() const { return request_; }

  void complete(Reply reply);
  void fail(Error error);

  // Null unless it has succeeded.
  const Reply* arrived();
  const Reply& wait();

 private:
  Request request_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::optional<Reply> reply_;
  std::optional<Error> error_;
};

using TransferPtr = std::shared_ptr<Transfer>;

class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  // Returns at once.
  virtual void start(std::span<const TransferPtr> transfers) const = 0;
  virtual void write(const std::string& path, std::string_view bytes) const = 0;
};

// `store` must last as long as the process.
void set_object_store(const ObjectStore* store);
const ObjectStore& object_store();

TransferPtr start_transfer(Transfer::Request request);

Error unsteady_store_error(const std::string& path);

// Calls `body` for 0 to count - 1, many at once whatever the number of cores, since each mostly
// waits for a store. The first exception stops the rest, and is rethrown.
void overlap_waits(size_t count, const std::function<void(size_t)>& body);

}  // namespace feedline
