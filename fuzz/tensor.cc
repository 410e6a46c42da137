// parse_tensor. What it accepts must survive being serialised and parsed again.
#include <array>

#include "fuzzing.h"
#include "ops/op.h"

namespace feedline::fuzz {
namespace {

Column run(const std::string& name, const char* dtype, Column input) {
  const Attr attrs(Attr::Dict{{"dtype", Attr(std::string(dtype))}});
  const Key key;
  return Op(name, attrs).run({&input, 1}, {&key, 1}).at(0);
}

void check(FuzzedDataProvider input) {
  const char* dtype = input.PickValueInArray(
      {"string", "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64",
       "float16", "bfloat16", "float32", "float64", "complex64", "complex128"});
  const ExactBytes bytes(input.ConsumeRemainingBytesAsString());
  const std::string_view message = bytes.view();
  Column parsed;
  try {
    parsed = run("parse_tensor", dtype, Column::view(DType::kString, 1, {}, &message, nullptr));
  } catch (const Error&) {
    return;
  }
  // A short message may rightly repeat one value many times.
  if (parsed.size() > 100'000) return;
  const Column again = run("parse_tensor", dtype, run("serialize_tensor", dtype, parsed));
  require(contents(again, 0) == contents(parsed, 0), "a tensor survives a round trip");
}

}  // namespace
}  // namespace feedline::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  feedline::fuzz::check({data, size});
  return 0;
}
