// Recognises files that people mistake for record files or for text, for error messages.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace feedline {

// What a file that starts with `head` seems to be, such as "a PNG image"; empty if unknown.
std::string describe_file_kind(std::string_view head);

// Whether that is a format with a signature, rather than text or zeros.
bool has_known_format(std::string_view head);

inline constexpr size_t kTextCheckBytes = 4096;

// Throws, naming what it is, if a file that starts with `head` is known to be no byte-wise text.
void check_text(std::string_view head);

}  // namespace feedline
