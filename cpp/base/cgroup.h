// Where a container's limits are written.
#pragma once

#include <string>
#include <vector>

namespace feedline {

// The folders whose limits for `controller` ("cpu", "memory") bind this process, in either version
// of control groups. Some may not exist.
std::vector<std::string> cgroup_folders(const std::string& controller);

}  // namespace feedline
