// FarmHash fingerprints of the slices of a tensor.
#include <farmhash.h>

#include "base/bytes.h"
#include "ops/op.h"

namespace feedline {
namespace {

// Several strings give the fingerprint of their fingerprints.
uint64_t fingerprint_of_strings(std::span<const std::string_view> strings) {
  if (strings.size() == 1) return util::Fingerprint64(strings[0].data(), strings[0].size());
  std::vector<uint64_t> parts;
  parts.reserve(strings.size());
  for (const std::string_view text : strings)
    parts.push_back(util::Fingerprint64(text.data(), text.size()));
  return util::Fingerprint64(reinterpret_cast<const char*>(parts.data()), parts.size() * 8);
}

Columns fingerprint_slices(const Call& call) {
  const Column& input = call[0];
  if (input.shape().rank() == 0 || input.dtype() == DType::kVariant) {
    invalid("fingerprint needs numbers or strings, with at least one axis.");
  }
  Column result = Column::allocate(DType::kUInt8, call.rows, {input.shape()[0], 8});
  const size_t items = input.shape().from(1).size();
  const size_t bytes = items * item_size(input.dtype());
  for (int64_t at = 0; at < call.rows * input.shape()[0]; ++at) {
    store<uint64_t>(
        result.mutable_data() + at * 8,
        input.dtype() == DType::kString
            ? fingerprint_of_strings({input.data<std::string_view>() + at * items, items})
            : util::Fingerprint64(input.data() + at * bytes, bytes));
  }
  return {result};
}

const Registration kFingerprintSlices("fingerprint", stateless(fingerprint_slices));

}  // namespace
}  // namespace feedline
