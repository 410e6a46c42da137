// The stage that works on values: a chain of maps, filters and at most one batch, run as one task.
// Since only maps may come before the batch, the elements of a batch are known before any work is
// done, and a map writes the whole batch's columns at once.
#include <algorithm>

#include "base/pool.h"
#include "pipeline/apply.h"
#include "pipeline/batcher.h"
#include "pipeline/lane_group.h"
#include "pipeline/lookup.h"
#include "pipeline/read_ahead.h"

namespace feedline {
namespace {

Step make_step(const Attr& attrs, ReadAheadOptions& options) {
  const std::string kind = attrs["step"].text();
  Grouping& grouping = options.grouping;
  // A map with effects is called for the elements that are skipped, unless it is "skippable".
  const bool has_effects =
      kind == "map" && !attrs["skippable"].flag() && ElementFunction(attrs).traits().impure;
  options.has_effects = options.has_effects || has_effects;
  options.keeps_count = options.keeps_count && kind != "filter";
  if (kind == "batch") {
    grouping = {attrs["size"].integer(), attrs["drop_remainder"].flag()};
    if (grouping.size < 1) invalid("The batch size must be at least 1, not ", grouping.size, ".");
    return {[batcher = Batcher(attrs["rules"])](Run& run, bool /*whole*/) {
      Run batch;
      batch.push_back(batcher.merge(std::exchange(run, {})));
      return batch;
    }};
  }
  if (kind == "fetch") {
    return {[lookup = make_lookup(attrs["lookup"])](Run& run, bool /*whole*/) {
      return fetch_shuffled(run, *lookup);
    }};
  }
  const auto apply = [function = ElementFunction(attrs)](Run& run, bool whole) {
    return whole ? function.apply(std::exchange(run, {})) : function.apply_to_front(run);
  };
  return {apply, kind == "filter"};
}

Step count_failures(Grouping& grouping) {
  grouping.failures = std::make_shared<std::atomic<int64_t>>(0);
  return {[failures = grouping.failures](Run& run, bool /*whole*/) {
    // Unless some failed, the results of a light function are one block.
    if (run.front().failed() || run.front().block().rows != std::ssize(run)) {
      *failures += std::count_if(run.begin(), run.end(), std::mem_fn(&Ref::failed));
    }
    return std::exchange(run, {});
  }};
}

// Does the work when it is pulled, on the thread that pulls.
class WorkInTurn final : public Stage {
 public:
  WorkInTurn(const StageSetup& setup, ReadAheadOptions options)
      : options_(std::move(options)), input_(setup.start_input(setup.position), options_.grouping) {
    mark(setup.position);
  }

 private:
  Status discard(int64_t count) override {
    if (!options_.skips_work() || !ready_.empty() || !left_.empty()) return Stage::discard(count);
    return mark_after(input_.skip(count), [this] { return input_.position(); });
  }

  Status fill(Run& out, int64_t want) override {
    while (ready_.empty()) {
      Piece piece;
      if (left_.empty()) {
        Status status = input_.next(piece.run, std::min(want, kLongestRun));
        if (status.ended()) mark(input_.position());
        if (!status) return status;
        piece.end = input_.position();
      } else {
        piece = std::move(left_.front());
        left_.erase(left_.begin());
      }
      piece = options_.work.finish(std::move(piece), left_);
      piece.end.skip -= std::ssize(piece.run);
      if (!piece.run.empty()) mark(std::move(piece.end));
      ready_.refill() = std::move(piece.run);
    }
    return ready_.give(out, want);
  }

  ReadAheadOptions options_;
  Grouper input_;
  RunQueue ready_;
  std::vector<Piece> left_;
};

// However many lanes run a Python function, it has only as many calls at once as the user allowed.
void limit_calls_in_lanes(const StageSetup& setup, std::vector<Step>& steps) {
  const int64_t most = setup.attrs["ahead"].flag() ? setup.attrs["parallelism"].integer() : 1;
  if (setup.scope.lane.group == nullptr || setup.attrs["pure"].flag() || most == 0) return;
  for (Step& step : steps)
    step.apply = setup.scope.lane.group->limited(setup, most, std::move(step.apply));
}

// Each lane has a task of its own, so with enough of them, reading further ahead only takes memory.
bool lanes_fill_the_pool(const StageSetup& setup) {
  return setup.attrs["pure"].flag() && lanes_of_rank(setup.scope.lane) >= 2 * pool::threads();
}

StagePtr start_work(const StageSetup& setup) {
  ReadAheadOptions options{.keeps_count = true};
  std::vector<Step>& steps = options.work.steps;
  for (const Attr& step : setup.attrs["steps"].list()) {
    if (const Attr& screen = step["screen"]; !screen.is_none()) {
      steps.push_back(make_step(screen, options));
      steps.back().screening = std::make_shared<Screening>();
    }
    steps.push_back(make_step(step, options));
  }
  limit_calls_in_lanes(setup, steps);
  if (const Attr::List& all = setup.attrs["steps"].list();
      all.size() > 1 && all[0]["step"].text() == "map" && all[1]["step"].text() == "batch") {
    options.grouping.map.emplace(all[0], Applied::kWhole);
  }
  if (const Attr& size = setup.attrs["later_batch"]; !size.is_none()) {
    options.grouping.later_batch = size.integer();
    steps.push_back(count_failures(options.grouping));
  }
  options.work.whole = options.grouping.size > 0 || options.grouping.later_batch > 0;
  if (!setup.attrs["ahead"].flag()) {
    if (steps.empty()) return setup.start_input(setup.position);
    return std::make_unique<WorkInTurn>(setup, std::move(options));
  }
  options.parallelism = setup.attrs["parallelism"].integer();
  options.depth = setup.attrs["depth"].integer();
  options.on_demand = lanes_fill_the_pool(setup);
  options.turn = turn_name("the turn at the input", setup);
  const auto start = [&setup](const Scope& scope) {
    return setup.inputs.at(0)->start(scope, setup.position);
  };
  return std::make_unique<ReadAhead>(setup.scope, setup.position, start, std::move(options));
}

Fetch map_lookup(const Attr& attrs) {
  return [function = ElementFunction(attrs), input = input_lookups(attrs).at(0)](Wanted wanted) {
    return function.apply(input(std::move(wanted)));
  };
}

const StageRegistration kWork("work", start_work);
const LookupRegistration kMapLookup("map", map_lookup);

}  // namespace
}  // namespace feedline
