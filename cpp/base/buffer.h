// Memory for values. Everything here may be called from any thread, except on one shared Arena.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/memory.h"

namespace feedline {

inline constexpr size_t kAlignment = 64;

struct Buffer {
  char* data = nullptr;
  Owner owner;
};

// Uninitialised, aligned memory. Large buffers are recycled, since fresh pages cost a fault each.
Buffer allocate_buffer(size_t size);

// Holds many small strings in few buffers. Its views last as long as it does.
class Arena {
 public:
  char* allocate(size_t size);
  std::string_view copy(std::string_view bytes);
  // Hands over the memory given out so far. The arena is then empty.
  Owner release();

 private:
  std::vector<Owner> buffers_;
  char* next_ = nullptr;
  size_t room_ = 0;
  size_t total_ = 0;
};

}  // namespace feedline
