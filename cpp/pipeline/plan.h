// Plans: what Python's planner hands over, and how stages are started from it.
//
// To add a stage, register it in the file that holds its class:
//
//   const StageRegistration kTake("take", make_stage<Take>);
//
// Its test file then gives a case in STAGE_CASES, for tests/core/test_stream_protocol.py.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/registry.h"
#include "ops/attr.h"
#include "pipeline/input.h"

namespace feedline {

class FilledCaches;
class LaneGroup;

// How many epochs each source and each shuffle has begun. Stages that run on one thread share one
// of these. A stage that reads ahead gives its input a copy, and hands on changes as it delivers.
struct Epochs {
  void raise_to(const std::vector<uint64_t>& others);

  std::vector<uint64_t> begun;
  uint64_t changes = 0;
  std::shared_ptr<FilledCaches> caches = nullptr;  // Those of the iteration, if there is one.
  // In a lane nothing is counted: an epoch's number follows from `begun` and the scope's key.
  bool follow_keys = false;
};

// An epoch number that is far from those for any other arguments, and has room to count on.
inline uint64_t distant_epoch(uint64_t begun, uint64_t key) { return derive_key(begun, key) >> 2; }

// One of the `count` runs of a plan that together give each element of its sources once. A source
// that can divide itself gives only the share of its lane.
struct Lane {
  // What a random stream mixes into its seed, so that each lane has its own.
  uint64_t variation() const { return count == 1 ? 0 : derive_key(0, index); }

  int64_t index = 0;
  int64_t count = 1;
  LaneGroup* group = nullptr;  // Outlives the stage. Null outside `distribute(lanes=...)`.
};

// What a stage is started with. It is cheap to copy.
struct Scope {
  // For a dataset that a function made of the element with that key.
  static Scope within(Key key, Epochs* epochs);

  // Begins an epoch of the counter that `counter` names, and returns its number. A stage that is
  // made inside a function has no counter, and is always in epoch 0.
  uint64_t begin_epoch(const Attr& counter) const;
  // The same for a random order. Without a counter, there is still a new one in each `repetition`.
  uint64_t begin_shuffle(const Attr& counter) const;
  // The number of the first call in this epoch, far from those of any other epoch.
  uint64_t first_call() const;
  // For an input whose keys must differ from those of its siblings.
  Scope branch(uint64_t number) const;
  // For an input that counts its epochs in a copy.
  Scope counting_in(Epochs* own) const;

  Epochs* epochs = nullptr;  // Outlives the stage.
  uint64_t key = 0;          // Sources derive their elements' keys from it.
  std::shared_ptr<const Columns> arguments;
  Origin origin = {};       // Of the element that the dataset was made of, if that is one record.
  uint64_t repetition = 0;  // Counts the epochs of the repeats that follow, within one dataset.
  uint64_t repeated = 0;    // The elements that those repeats have given in their earlier epochs.
  uint64_t call = 0;        // Of the function that made the dataset. "number" goes on from it.
  Lane lane = {};
  // How often the user had changed the mixture before this stage, at the time that is being read.
  int64_t era = 0;
};

class Plan;

// A stage's share of its plan.
struct StageSetup {
  StagePtr start_input(const Position& at = {}) const;
  SavedCursor saved(std::string_view kind) const { return {position, kind}; }
  // For a source: begins an epoch of "counter", and returns the key that its elements' keys come
  // from.
  uint64_t begin_epoch_key() const;

  const Attr& attrs;  // With arguments in place of parameters. Only valid during the start.
  const std::vector<std::shared_ptr<const Plan>>& inputs;
  const Scope& scope;
  const Position& position;  // Where the stage is to start.
};

using StageFactory = StagePtr (*)(const StageSetup&);

// Immutable, and shared between threads.
class Plan final : public Object {
 public:
  using Inputs = std::vector<std::shared_ptr<const Plan>>;

  Plan(const std::string& kind, Attr attrs, Inputs inputs);

  // Starting a stage starts its inputs, but reads nothing.
  StagePtr start(const Scope& scope, const Position& position = {}) const;
  const Attr& attrs() const { return attrs_; }
  // Those of the stage that the first inputs lead to.
  const Attr& source_attrs() const { return inputs_.empty() ? attrs_ : inputs_[0]->source_attrs(); }

 private:
  StageFactory factory_;
  Attr attrs_;
  Inputs inputs_;
};

using StageRegistration = Registered<StageFactory>;

std::vector<std::string> registered_stages();

template <typename T>
StagePtr make_stage(const StageSetup& setup) {
  return std::make_unique<T>(setup);
}

inline constexpr int64_t kUnknownLength = -2;

// A dataset as a value: what an item of a variant column points to.
struct DatasetValue : Object {
  virtual StagePtr start(const Scope& scope, const Position& position) const = 0;
  virtual int64_t length() const { return kUnknownLength; }
  // As of its plan, with the arguments in place. None if it has no plan.
  virtual Attr source_attrs() const { return {}; }
};

// Null if that row of `value` holds something else.
const DatasetValue* dataset_in(const Column& value, int64_t row);
// The length of the dataset in row 0 of `value`, if that is known without reading it.
int64_t length_of_value(const Column& value);

// Starts the dataset in row 0 of `value`, which must outlive the stage.
StagePtr start_value(const Column& value, const Scope& scope, const Position& position = {});

}  // namespace feedline
