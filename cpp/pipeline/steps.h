// The work that a stage does on its elements, as a chain of steps. Any thread may use it.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "pipeline/screening.h"
#include "pipeline/stage.h"

namespace feedline {

// Elements on their way through the steps.
//
// Elements may grow without warning, so a step stops once its results have filled a budget. What
// it has not reached is left in pieces, to be finished when there is room.
struct Piece {
  Run run;
  Position end;  // Of the stage's input, after the last element. It is exact within the run too.
  size_t steps_done = 0;
};

struct Step {
  // Takes elements from the front of `run`, and gives their results. It takes at least one, and all
  // if it is asked for the `whole`.
  using Function = std::function<Run(Run& run, bool whole)>;

  Function apply;
  // The last column of each result says whether to keep it, so that the predicate can be fused with
  // the maps before it.
  bool filters = false;
  // If present, this filter is the screen of the next step, and may be left out.
  std::shared_ptr<Screening> screening = nullptr;
};

struct Steps {
  // The results for the front of `piece`. The rest of it goes to the front of `left`, as does
  // all that a step leaves when it throws a transient error.
  Piece finish(Piece piece, std::vector<Piece>& left) const;

  bool empty() const { return steps.empty(); }

  std::vector<Step> steps;
  bool whole = false;  // Each run is for one batch, and so cannot be divided.
};

}  // namespace feedline
