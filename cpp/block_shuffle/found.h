// What reading some parts of files has given.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/memory.h"

namespace feedline {

// A sealed record (see record/frame.h) and its place. It is small, since millions are shuffled.
struct FoundRecord {
  static FoundRecord at(std::string_view sealed, int64_t offset, int64_t number) {
    return {sealed.data(), sealed.size(), 0, offset, number};
  }
  std::string_view sealed() const { return {data, static_cast<size_t>(size)}; }

  const char* data;
  uint64_t size : 40;
  uint64_t part : 24;  // Which part of the window it is from.
  int64_t offset;
  int64_t number;  // In its file. Negative if unknown.
};

struct Found {
  std::vector<FoundRecord> records;
  std::vector<Owner> owners;  // They keep the records' bytes alive.
  std::vector<Error> errors;
};

}  // namespace feedline
