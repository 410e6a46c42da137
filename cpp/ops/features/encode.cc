// From features to framed Example records.
#include "example/encoder.h"
#include "ops/op.h"

namespace feedline {
namespace {

// Takes a tensor for each key, and gives each element's frame as a string.
Kernel make_encode_example(const Attr& attrs) {
  return [keys = attrs["keys"].list()](const Call& call) {
    std::vector<FeatureValues> features;
    for (const Column& values : call.inputs) {
      features.push_back({keys.at(features.size()).text(), values.dtype(), {}});
      features.back().records.reserve(call.rows);
      for (int64_t row = 0; row < call.rows; ++row) {
        features.back().records.push_back({values.data(row), values.size(row)});
      }
    }
    const Frames frames = encode_examples(features, call.rows);
    Column records = Column::allocate(DType::kString, call.rows, {});
    auto* to = records.mutable_data<std::string_view>();
    int64_t start = 0;
    for (const int64_t end : frames.ends.items<int64_t>()) {
      *to++ = {frames.bytes.data() + start, static_cast<size_t>(end - start)};
      start = end;
    }
    records.set_referents(frames.bytes.storage());
    return Columns{records};
  };
}

FeatureValues divide(std::string key, const Column& values, const Column& counts, int64_t records) {
  if (counts.dtype() != DType::kInt64 || counts.size() != records) {
    invalid("Feature ", quote(key), " needs an int64 count for each of ", records, " records.");
  }
  FeatureValues feature{std::move(key), values.dtype(), {}};
  feature.records.reserve(records);
  int64_t taken = 0;
  for (const int64_t count : counts.items<int64_t>()) {
    if (count > values.size() - taken) invalid("Feature ", quote(feature.key), " lacks values.");
    feature.records.push_back({values.data() + taken * item_size(values.dtype()), count});
    taken += std::max<int64_t>(count, 0);
  }
  return feature;
}

// For eager calls. Takes a number of records and then, for each key, the values of them all and how
// many each one has. Gives their Frames.
Kernel make_encode_block(const Attr& attrs) {
  return [keys = attrs["keys"].list()](const Call& call) {
    const int64_t records = call[0].integer();
    if (call.rows != 1 || call.inputs.size() != 1 + 2 * keys.size() || records < 0) {
      fail(Code::kInternal, "Bad arguments to encode_block.");
    }
    std::vector<FeatureValues> features;
    for (size_t index = 0; index < keys.size(); ++index) {
      features.push_back(
          divide(keys[index].text(), call[1 + 2 * index], call[2 + 2 * index], records));
    }
    const Frames frames = encode_examples(features, records);
    return Columns{frames.bytes, frames.ends};
  };
}

const Registration kExample({.name = "encode_example",
                             .make = make_encode_example,
                             .inputs = {Layout::kAny}});
const Registration kBlock({.name = "encode_block", .make = make_encode_block});

}  // namespace
}  // namespace feedline
