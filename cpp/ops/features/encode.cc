// From features to framed Example and SequenceExample records.
#include "example/encoder.h"
#include "ops/op.h"

namespace feedline {
namespace {

// Adds an entry to `feature` for each of one row's counts, which divide its values.
void divide(FeatureValues& feature, const Column& values, const Column& counts, int64_t row = 0) {
  if (counts.dtype() != DType::kInt64)
    invalid("Feature ", quote(feature.key), " needs int64 counts.");
  int64_t taken = 0;
  for (const int64_t count : counts.items<int64_t>(row)) {
    if (count > values.size(row) - taken) invalid("Feature ", quote(feature.key), " lacks values.");
    feature.records.push_back({values.data(row) + taken * item_size(values.dtype()), count});
    taken += std::max<int64_t>(count, 0);
  }
}

// Takes a tensor for each of "keys" and then, for each of "lists", its values and how many each
// step has. Gives each element's frame as a string.
Kernel make_encode_example(const Attr& attrs) {
  return [keys = attrs["keys"].list(), list_keys = attrs["lists"].list()](const Call& call) {
    if (call.inputs.size() != keys.size() + 2 * list_keys.size()) {
      fail(Code::kInternal, "Bad arguments to encode_example.");
    }
    size_t next = 0;
    std::vector<FeatureValues> features;
    for (const Attr& key : keys) {
      const Column& values = call[next++];
      features.push_back({key.text(), values.dtype(), {}});
      features.back().records.reserve(call.rows);
      for (int64_t row = 0; row < call.rows; ++row) {
        features.back().records.push_back({values.data(row), values.size(row)});
      }
    }
    std::vector<FeatureListValues> lists;
    for (const Attr& key : list_keys) {
      const Column& values = call[next++];
      const Column& counts = call[next++];
      lists.push_back({{key.text(), values.dtype(), {}}, {}});
      for (int64_t row = 0; row < call.rows; ++row) {
        divide(lists.back().steps, values, counts, row);
        lists.back().lengths.push_back(counts.size(row));
      }
    }
    const Frames frames = encode_examples(features, lists, call.rows);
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

// For eager calls. Takes a number of records; for each of "keys", the values of them all and how
// many each one has; and for each of "lists", the values, how many each step has, and how many
// steps each record has. Gives their Frames.
Kernel make_encode_block(const Attr& attrs) {
  return [keys = attrs["keys"].list(), list_keys = attrs["lists"].list()](const Call& call) {
    const auto require = [](bool holds) {
      if (!holds) fail(Code::kInternal, "Bad arguments to encode_block.");
    };
    const int64_t records = call[0].integer();
    require(call.rows == 1 && records >= 0 &&
            call.inputs.size() == 1 + 2 * keys.size() + 3 * list_keys.size());
    size_t next = 1;
    const auto take_feature = [&](const Attr& key) {
      const Column& values = call[next++];
      const Column& counts = call[next++];
      FeatureValues feature{key.text(), values.dtype(), {}};
      feature.records.reserve(counts.size());
      divide(feature, values, counts);
      return feature;
    };
    std::vector<FeatureValues> features;
    for (const Attr& key : keys) {
      require(std::ssize(features.emplace_back(take_feature(key)).records) == records);
    }
    std::vector<FeatureListValues> lists;
    for (const Attr& key : list_keys) {
      FeatureValues steps = take_feature(key);
      const Column& lengths = call[next++];
      require(lengths.dtype() == DType::kInt64 && lengths.size() == records);
      const auto each = lengths.items<int64_t>();
      lists.push_back({std::move(steps), {each.begin(), each.end()}});
    }
    const Frames frames = encode_examples(features, lists, records);
    return Columns{frames.bytes, frames.ends};
  };
}

const Registration kExample("encode_example", make_encode_example, {Layout::kAny});
const Registration kBlock("encode_block", make_encode_block);

}  // namespace
}  // namespace feedline
