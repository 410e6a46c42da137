#include "base/cgroup.h"

#include <fstream>

namespace feedline {

std::vector<std::string> cgroup_folders(const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream groups("/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    std::string mount = "/sys/fs/cgroup";
    if (!controllers.empty()) {
      if (("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
      mount += "/" + controller;
    }
    // Ancestors' limits bind too, and a container may see its own group at the root of the mount.
    folders.push_back(mount);
    for (; group.starts_with('/'); group.erase(group.rfind('/'))) folders.push_back(mount + group);
  }
  return folders;
}

}  // namespace feedline
