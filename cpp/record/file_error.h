#pragma once

#include "base/error.h"

namespace feedline {

// An error about a file, or about one of its records.
template <typename... Parts>
Error error_at(const Place& place, Code code, Blame blame, const Parts&... parts) {
  Error error(code, join_text(parts...));
  error.blame = blame;
  error.place = place;
  return error;
}

}  // namespace feedline
