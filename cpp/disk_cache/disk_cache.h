// Keeps what is fetched from a host on a local disk, where the processes of a machine share it.
// Any thread may use all of this, but only one at a time may set the cache.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "record/file_host.h"

namespace feedline {

// A host that gives what `store` would. It lasts as long as the process.
const FileHost* with_disk_cache(const FileHost& store);

// What the object of a request is called in every process, whatever its credentials.
using Identify = std::function<std::string(const Transfer::Request&)>;

// A `limit` of zero turns the cache off. Throws if files cannot be made in `folder`.
void set_disk_cache(const std::string& folder, uint64_t limit, Identify identify);

// Before the cache next serves an object, the store must confirm that it still has that version.
void doubt_cached_versions();

}  // namespace feedline
