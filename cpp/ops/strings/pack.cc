// Strings as Arrow lays them out: end to end in one buffer.
#include "base/bytes.h"
#include "ops/op.h"

namespace feedline {
namespace {

// Gives where each string ends, in the shape of the input, and the bytes of them all.
Columns pack_strings(const Call& call) {
  if (call[0].dtype() != DType::kString) invalid("Expected strings, not ", call[0].dtype(), ".");
  Column ends = Column::allocate(DType::kInt64, call.rows, call[0].shape());
  std::vector<int64_t> totals(call.rows);
  for (int64_t row = 0; row < call.rows; ++row) {
    auto* end = ends.mutable_data<int64_t>(row);
    for (const std::string_view string : call[0].items<std::string_view>(row)) {
      totals[row] += std::ssize(string);
      *end++ = totals[row];
    }
  }
  Column bytes = Column::allocate_ragged(DType::kUInt8, totals, {});
  for (int64_t row = 0; row < call.rows; ++row) {
    char* to = bytes.mutable_data(row);
    for (const std::string_view string : call[0].items<std::string_view>(row)) {
      copy_bytes(to, string.data(), string.size());
      to += string.size();
    }
  }
  return {ends, bytes};
}

const Registration kPackStrings("pack_strings", stateless(pack_strings));

}  // namespace
}  // namespace feedline
