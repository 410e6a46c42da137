// The work that a stage does on its elements. Any thread may use it.
//
// Elements may grow without warning, so a step stops once its results have filled a budget. What
// it has not reached is left in pieces, to be finished when there is room.
#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>
#include <vector>

#include "pipeline/stage.h"

namespace feedline {

struct Piece {
  Run run;
  size_t steps_done = 0;
};

// Takes elements from the front of `run`, and gives their results. It takes at least one, and all
// if it is asked for the `whole`.
using Step = std::function<Run(Run& run, bool whole)>;

struct Steps {
  // The results for the front of `piece`. The rest of it goes to the front of `left`, as does
  // all that a step leaves when it throws a transient error.
  Run finish(Piece piece, std::vector<Piece>& left) const {
    for (size_t at = piece.steps_done; at < steps.size() && !piece.run.empty(); ++at) {
      const size_t size = piece.run.size();
      Run results;
      try {
        results = steps[at](piece.run, whole);
      } catch (const Error& error) {
        if (is_transient(error) && !piece.run.empty()) {
          left.insert(left.begin(), Piece{std::move(piece.run), at});
        }
        throw;
      }
      // Pieces double in size, since the elements may also turn small again.
      auto place = left.begin();
      auto next = std::make_move_iterator(piece.run.begin());
      for (size_t rest = piece.run.size(), count = size - rest; rest > 0; count *= 2) {
        count = std::min(count, rest);
        const auto first = std::exchange(next, next + static_cast<int64_t>(count));
        place = std::next(left.insert(place, Piece{Run(first, next), at}));
        rest -= count;
      }
      piece.run = std::move(results);
    }
    return std::move(piece.run);
  }

  bool empty() const { return steps.empty(); }

  std::vector<Step> steps;
  bool whole = false;  // Each run is for one batch, and so cannot be divided.
};

}  // namespace feedline
