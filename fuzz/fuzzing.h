// What the fuzz targets share. A target may throw Error for its input, and nothing else.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "record/frame.h"
#include "tensor/column.h"

namespace feedline::fuzz {

inline void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", claim);
  std::abort();
}

// Bytes in an allocation of their own size, so that reading one past them is a finding.
class ExactBytes {
 public:
  explicit ExactBytes(std::string_view bytes) : bytes_(bytes.begin(), bytes.end()) {}
  std::string_view view() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::vector<char> bytes_;
};

// Reads every byte of a row, and gives text that is equal for equal rows.
inline std::string contents(const Column& column, int64_t row) {
  if (column.rows() == 0) return "";
  std::string text = to_string(column.shape(row));
  if (column.dtype() != DType::kString) {
    return text += std::string_view(column.data(row), column.row_bytes(row));
  }
  for (const std::string_view item : column.items<std::string_view>(row)) {
    text += join_text(item.size(), ":", item);
  }
  return text;
}

inline std::string framed(std::string_view payload) {
  std::string frame;
  const auto append = [&frame](auto word) {
    frame.append(reinterpret_cast<const char*>(&word), sizeof(word));
  };
  append(uint64_t{payload.size()});
  append(frame_checksum(frame.data(), frame.size()));
  frame += payload;
  append(frame_checksum(payload.data(), payload.size()));
  return frame;
}

// Makes a few cuts, changes and insertions. Returns whether it made any.
inline bool damage(std::string& bytes, FuzzedDataProvider& input) {
  const int edits = input.ConsumeIntegralInRange(0, 4);
  for (int edit = 0; edit < edits; ++edit) {
    const auto at = input.ConsumeIntegralInRange<size_t>(0, bytes.size());
    const size_t removed = input.ConsumeBool() ? bytes.size() : input.ConsumeIntegral<uint8_t>();
    bytes.replace(at, removed, input.ConsumeRandomLengthString(32));
  }
  return edits > 0;
}

// Writes a file in the working folder, and returns its name.
inline std::string write_file(const std::string& name, std::string_view bytes) {
  unlink(name.c_str());
  std::ofstream(name, std::ios::binary).write(bytes.data(), std::ssize(bytes));
  return name;
}

}  // namespace feedline::fuzz
