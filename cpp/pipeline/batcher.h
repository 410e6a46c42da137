// Makes one element of several. Any thread may use it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ops/attr.h"
#include "tensor/block.h"

namespace feedline {

class Batcher {
 public:
  // A rule for each column of the batch: {"rule", "column"}, and what that rule needs.
  explicit Batcher(const Attr& rules);

  // `run` is not empty. If one of its elements failed, the batch fails with the first such error.
  Ref merge(Run run) const;

 private:
  enum class Kind : uint8_t {
    kStack,
    kPad,            // "shape" and "padding", as for stack_padded.
    kConcatenate,    // The values of sparse and ragged tensors.
    kOuterSplits,    // Splits of "dtype" that give each element its first size less "extra".
    kJoinSplits,     // Row splits, each element's continuing from the one before.
    kSparseIndices,  // Indices, with the element's position put in front.
    kSparseShape,    // The batch size, then the largest size along each axis.
  };
  struct Rule {
    Kind kind;
    size_t column;
    Shape shape;
    std::optional<Column> padding;
    DType dtype = DType::kInt64;
    int64_t extra = 0;
    std::string name{};  // Of its part of an element, for errors. May be empty.
  };

  static Rule read_rule(const Attr& attrs);
  static Column apply(const Rule& rule, const Column& column);

  std::vector<Rule> rules_;
};

}  // namespace feedline
