// A map that was written before a shuffle or a batch, and that runs only after its elements have
// waited there.
//
// That is the faster order, but if the map shrinks its elements, far more waits than the user
// allowed for. Only the data can tell. So once much is waiting, the map is tried on a few elements,
// and if it pays, it is done as they arrive. The later function knows them by Block::applied.
#pragma once

#include <span>

#include "pipeline/apply.h"
#include "tensor/holding.h"

namespace feedline {

class EarlyMap {
 public:
  // `attrs` are those of an ElementFunction, which is that `part` of the later one.
  EarlyMap(const Attr& attrs, Applied part) : function_(attrs, part), part_(part) {}

  // Maps them, if it has been found to pay.
  void on_arrival(std::span<Ref> arrived) const;
  // Maps `held`, which `holding` has just trimmed, if it now finds that to pay. Says whether it
  // did.
  bool consider(std::span<Ref* const> held, Holding& holding);

 private:
  bool is_due(const Ref& ref) const { return !ref.failed() && ref.block().applied < part_; }
  bool shrinks(std::span<Ref* const> held) const;
  void apply(std::span<Ref* const> refs) const;

  ElementFunction function_;
  Applied part_;
  size_t tried_at_bytes_ = 0;
  bool is_on_ = false;
};

}  // namespace feedline
