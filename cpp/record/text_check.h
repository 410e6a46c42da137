// Recognises files whose lines would be nonsense: other encodings, archives, compressed data.
#pragma once

#include <cstddef>
#include <string_view>

namespace feedline {

inline constexpr size_t kTextCheckBytes = 4096;

// Throws, naming what it is, if a file that starts with `head` is known to be no byte-wise text.
void check_text(std::string_view head);

}  // namespace feedline
