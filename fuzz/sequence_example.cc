#include "messages.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  feedline::fuzz::check_messages({data, size}, feedline::FeatureSpec::Form::kVariableSteps);
  return 0;
}
