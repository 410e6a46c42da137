// Serialises Examples as protobuf would, each in its TFRecord frame.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tensor/column.h"

namespace feedline {

// One feature of many records.
struct FeatureValues {
  struct Items {
    const char* data;
    int64_t count;  // Negative if the record lacks the feature.
  };

  std::string key;
  DType dtype;  // int64, uint64, float32, float64 or string.
  std::vector<Items> records;
};

// Each has one row.
struct Frames {
  Column bytes;  // uint8: the frames, end to end.
  Column ends;   // int64: where each one ends.
};

// Every feature has `records` entries. Throws for a value or a record that is too large to store.
Frames encode_examples(std::span<const FeatureValues> features, int64_t records);

}  // namespace feedline
