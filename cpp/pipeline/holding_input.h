// The input of a stage that holds elements for a while, as a shuffle or a bucket does.
//
// A saved position has no elements. It has the numbers of the held ones, and positions of the input
// from before them. After a restore, `recall` reads them again from there.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "pipeline/early_map.h"
#include "pipeline/plan.h"

namespace feedline {

// An element by its number in the input. The key finds it if that has lost a source since.
struct Held {
  int64_t number;
  uint64_t key;
};

class HoldingInput : public Input {
 public:
  // Starts the first input of `setup`. `saved` is what one of the `save` methods returned.
  HoldingInput(const StageSetup& setup, const Position& saved);
  ~HoldingInput();

  // The number of the next element.
  int64_t taken() const { return first_number_ + tally().elements; }

  // The present position, with these elements held. Call it only right after taking an element, or
  // after the end, so that no error lies in between.
  Position save(std::vector<Held> held);
  // For a stage that can work out which elements it held: none is from before number `oldest`.
  // They are about `count`. The result is also exact within the last run.
  Position save_since(int64_t oldest, int64_t count);

  // After a restore, nothing but the following may be called until this is false.
  bool must_recall() const { return recall_ != nullptr; }
  // For a position from `save_since`: the elements that may be asked for, and which to recall.
  int64_t first_saved() const;
  int64_t end_saved() const;
  void ask_for(const std::vector<int64_t>& numbers);
  // Pauses, or sets `elements` and `held` to what was saved, in that order. If a mixture has lost a
  // source, its elements are left out, and `places` says where each of the others stood.
  struct Recalled {
    Run elements;
    std::vector<Held> held;
    std::vector<size_t> places;
  };
  Status recall(Recalled& recalled, EarlyMap* map = nullptr);

  // A position of the input that a recall may start from.
  struct Landmark {
    Position position;
    Tally tally;
    int64_t era = 0;        // Of the elements after it.
    bool restarts = false;  // Reading on from the one before would not lead here.
  };
  using Landmarks = std::vector<Landmark>;

 private:
  struct Recall;

  Landmark here() const;
  void add_landmark(const std::vector<Held>& needed_for, bool keeps_later);
  void start_at(const Landmark& landmark);
  Status recall_step(EarlyMap* map);
  void finish_recall(Recalled& recalled);

  int64_t era_;
  int64_t first_number_ = 0;  // Of the first element that the input gave since it was started.
  std::shared_ptr<const Landmarks> landmarks_;
  std::unique_ptr<Recall> recall_;
};

// Whether this thread is recalling elements. A stage then works only on those that are asked for,
// and takes a Python function to depend on its element alone.
bool is_recalling();

}  // namespace feedline
