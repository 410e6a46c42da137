// The saved cursor has these numbers:
//
//   the number of the next element;
//   the count of the landmarks, and for each its element's number, its faults until the present,
//   its era, and 1 if the input is started there;
//   the count of the held elements, and each one's number less that of the one before.
//
// Its inputs are the landmarks' positions, of which the last is the present one. If the held
// elements come from a mixture, its bytes are their keys, each as 8 bytes, little-endian.
#include "pipeline/holding_input.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <unordered_map>

#include "base/bytes.h"
#include "base/finally.h"
#include "tensor/holding.h"

namespace feedline {
namespace {

using Landmark = HoldingInput::Landmark;
using Landmarks = HoldingInput::Landmarks;

constexpr std::string_view kHeldKind = "held";
constexpr size_t kKeyBytes = sizeof(uint64_t);
// Starting an input anew costs about as much as reading this many elements.
constexpr int64_t kRestartCost = 1024;

thread_local bool recalling = false;

// About how many elements a restore reads to reach that settled position.
int64_t cost_of(const Position& position) {
  int64_t cost = position.cursor ? position.skip : 0;
  if (!position.cursor) return cost;
  const Cursor& cursor = *position.cursor;
  if (cursor.kind == kHeldKind) cost += cursor.numbers[0] - cursor.numbers[2];
  for (const Position& input : cursor.inputs) cost += cost_of(input);
  return cost;
}

// The last one from which that element can be reached.
Landmarks::const_iterator landmark_before(const Landmarks& landmarks, int64_t number) {
  const auto number_of = [](const Landmark& each) { return each.tally.elements; };
  return std::ranges::upper_bound(landmarks, number, {}, number_of) - 1;
}

std::vector<int64_t> sorted_numbers(const std::vector<Held>& held) {
  std::vector<int64_t> numbers(held.size());
  std::ranges::transform(held, numbers.begin(), &Held::number);
  std::ranges::sort(numbers);
  return numbers;
}

struct HeldCursor final : Cursor {
  HeldCursor(std::shared_ptr<const Landmarks> all, Landmark present, std::vector<Held> elements,
             int64_t since)
      : Cursor(kHeldKind, {}),
        landmarks(std::move(all)),
        now(std::move(present)),
        held(std::move(elements)),
        oldest(since) {
    is_mixed = now.position.is_mixed();
    replays_epochs = now.position.replays_epochs();
    if (held.empty() && oldest < 0) return;
    const auto replays = [](const Landmark& each) { return each.position.replays_epochs(); };
    replays_epochs = replays_epochs || landmarks->front().tally.epochs != now.tally.epochs ||
                     std::ranges::any_of(*landmarks, replays);
  }

  Position settle(const Position& position) const override {
    Landmark present = now;
    present.position = now.position.before(-position.skip);
    present.tally.elements += position.skip;
    const Landmarks chosen = route_to(present);

    auto saved =
        std::make_shared<Cursor>(kind, Numbers{present.tally.elements, std::ssize(chosen)});
    Numbers& out = saved->numbers;
    out.reserve(3 + 4 * chosen.size() + held.size());
    for (const Landmark& each : chosen) {
      out.insert(out.end(), {each.tally.elements, now.tally.faults - each.tally.faults, each.era,
                             each.restarts});
      saved->inputs.push_back(each.position);
    }
    out.push_back(std::ssize(held));
    int64_t last = 0;
    for (const Held& each : held) out.push_back(each.number - std::exchange(last, each.number));
    saved->bytes.resize(is_mixed ? held.size() * kKeyBytes : 0);
    for (size_t at = 0; is_mixed && at < held.size(); ++at) {
      std::memcpy(&saved->bytes[at * kKeyBytes], &held[at].key, kKeyBytes);
    }
    return {std::move(saved)};
  }

  // The settled landmarks that a recall starts from, and then the present one.
  Landmarks route_to(Landmark present) const {
    std::vector<int64_t> needed = sorted_numbers(held);
    if (oldest >= 0) needed.push_back(oldest);
    for (const Landmark& each : *landmarks) {
      const int64_t number = each.tally.elements;
      if (oldest >= 0 && each.restarts && number > oldest) needed.push_back(number);
    }
    Landmarks route;
    auto passed = landmarks->begin();
    int64_t reached = 0;
    // Whether to start again at `next`. If not, the recall reads on to it.
    const auto restarts = [&](Landmark& next, Landmarks::const_iterator end) {
      const int64_t gap = oldest >= 0 ? 0 : next.tally.elements - reached;
      const bool must = route.empty() || route.back().era != next.era ||
                        std::any_of(passed, end, std::mem_fn(&Landmark::restarts));
      passed = end;
      if (!must && gap < kRestartCost) return false;
      next.position = next.position.settled();
      return next.restarts = must || gap >= kRestartCost + cost_of(next.position);
    };
    for (const int64_t number : needed) {
      if (const auto found = landmark_before(*landmarks, number); found >= passed) {
        if (Landmark next = *found; restarts(next, found + 1)) route.push_back(std::move(next));
      }
      reached = number + 1;
    }
    if (!restarts(present, landmarks->end())) present.position = present.position.settled();
    route.push_back(std::move(present));
    return route;
  }

  std::shared_ptr<const Landmarks> landmarks;
  Landmark now;
  std::vector<Held> held;
  int64_t oldest;  // Negative unless it is from `save_since`.
};

}  // namespace

bool is_recalling() { return recalling; }

struct HoldingInput::Recall {
  void order() {
    elements.resize(held.size());
    by_number.resize(held.size());
    std::iota(by_number.begin(), by_number.end(), 0);
    std::ranges::sort(by_number, {}, [this](size_t place) { return held[place].number; });
    int64_t last = route.front().tally.elements - 1;
    for (const size_t place : by_number) {
      if (held[place].number <= std::exchange(last, held[place].number)) refuse_position();
    }
    if (last >= end()) refuse_position();
  }

  int64_t end() const { return route.back().tally.elements; }
  int64_t number_at(size_t index) const {
    return index < by_number.size() ? held[by_number[index]].number : end();
  }

  std::shared_ptr<const Plan> plan;
  Scope scope;
  std::vector<uint64_t> first_epochs;
  Landmarks route;  // Their `faults` are those from there to the present.
  int64_t faults_left = 0;
  std::vector<Held> held;
  std::vector<size_t> by_number;
  Run elements;
  std::vector<Ref*> found;
  Holding holding;
  size_t next = 0;  // In `by_number`.
  size_t leg = 0;   // In `route`.
  Epochs later_epochs;
  bool began_epochs = false;
  bool has_keys = false;
  std::exception_ptr failure;
};

HoldingInput::HoldingInput(const StageSetup& setup, const Position& saved) : era_(setup.scope.era) {
  SavedCursor cursor(saved, kHeldKind);
  if (!cursor) {
    landmarks_ = std::make_shared<const Landmarks>(1, Landmark{{}, {}, era_});
    Input::operator=(Input(setup.start_input()));
    return;
  }
  recall_ = std::make_unique<Recall>();
  Recall& recall = *recall_;
  recall.plan = setup.inputs.at(0);
  recall.scope = setup.scope;
  recall.first_epochs = setup.scope.epochs->begun;
  const int64_t end = cursor.number(0, INT64_MAX / 2);
  int64_t number = 0;
  for (size_t left = cursor.count(); left > 0; --left) {
    number = cursor.number(number, end);
    const Tally tally{.elements = number, .faults = cursor.number()};
    recall.route.push_back({cursor.input(), tally, cursor.number(0, era_), cursor.number() != 0});
  }
  if (recall.route.empty() || number != end) refuse_position();
  Landmark& present = recall.route.back();
  present.restarts = present.restarts || present.era != era_;
  present.era = era_;
  recall.held.resize(cursor.count());
  number = 0;
  for (Held& each : recall.held) each.number = number += cursor.number(-number, end - number);
  const std::string_view keys = cursor.bytes();
  recall.has_keys = !keys.empty();
  if (recall.has_keys && keys.size() != recall.held.size() * kKeyBytes) refuse_position();
  for (size_t at = 0; at * kKeyBytes < keys.size(); ++at) {
    recall.held[at].key = load<uint64_t>(&keys[at * kKeyBytes]);
  }
  recall.order();
  start_at(recall.route.front());
}

HoldingInput::~HoldingInput() = default;

Landmark HoldingInput::here() const {
  Tally whole = tally();
  whole.elements += first_number_;
  return {position(), whole, era_};
}

Position HoldingInput::save(std::vector<Held> held) {
  if (taken() - landmarks_->back().tally.elements > std::ssize(held) / 4) {
    add_landmark(held, false);
  }
  return position_at<HeldCursor>(landmarks_, here(), std::move(held), -1);
}

Position HoldingInput::save_since(int64_t oldest, int64_t count) {
  oldest = std::max(oldest, landmarks_->front().tally.elements);
  if (taken() - landmarks_->back().tally.elements > count / 2) add_landmark({{oldest, 0}}, true);
  return position_at<HeldCursor>(landmarks_, here(), std::vector<Held>(), oldest);
}

// Also drops those that none of these elements needs.
void HoldingInput::add_landmark(const std::vector<Held>& needed_for, bool keeps_later) {
  auto kept = std::make_shared<Landmarks>();
  auto passed = landmarks_->begin();
  const auto keep = [&](Landmark landmark, Landmarks::const_iterator end) {
    landmark.restarts = std::any_of(passed, end, std::mem_fn(&Landmark::restarts));
    kept->push_back(std::move(landmark));
    passed = end;
  };
  std::vector<bool> is_needed(landmarks_->size());
  // The numbers that the last landmark found serves. Neighbours mostly need the same one.
  int64_t first = 0;
  int64_t end = 0;
  for (const Held& each : needed_for) {
    if (each.number >= first && each.number < end) continue;
    const auto found = landmark_before(*landmarks_, each.number);
    if (found < passed) continue;
    is_needed[found - passed] = true;
    first = found->tally.elements;
    end = found + 1 == landmarks_->end() ? INT64_MAX : found[1].tally.elements;
  }
  for (auto each = passed; each != landmarks_->end(); ++each) {
    if (is_needed[each - landmarks_->begin()]) keep(*each, each + 1);
  }
  while (keeps_later && passed != landmarks_->end()) keep(*passed, passed + 1);
  keep(here(), landmarks_->end());
  landmarks_ = std::move(kept);
}

int64_t HoldingInput::first_saved() const { return recall_->route.front().tally.elements; }

int64_t HoldingInput::end_saved() const { return recall_->end(); }

void HoldingInput::ask_for(const std::vector<int64_t>& numbers) {
  recall_->held.clear();
  for (const int64_t number : numbers) recall_->held.push_back({number, 0});
  recall_->order();
}

// The input's epochs must count as they did, so those that it has begun since are set aside.
void HoldingInput::start_at(const Landmark& landmark) {
  Recall& recall = *recall_;
  Epochs& epochs = *recall.scope.epochs;
  recall.began_epochs = recall.began_epochs || tally().epochs > 0;
  close();
  if (recall.leg > 0) {
    recall.later_epochs.raise_to(epochs.begun);
    std::ranges::copy(recall.first_epochs, epochs.begun.begin());
  }
  recall.scope.era = landmark.era;
  Input::operator=(Input(recall.plan->start(recall.scope, landmark.position)));
  first_number_ = landmark.tally.elements;
  recall.faults_left = landmark.tally.faults;
}

Status HoldingInput::recall(Recalled& recalled, EarlyMap* map) {
  Recall& recall = *recall_;
  const Finally restore([before = std::exchange(recalling, true)] { recalling = before; });
  while (recall.next < recall.held.size() || recall.leg + 1 < recall.route.size()) {
    if (recall.failure) std::rethrow_exception(recall.failure);
    try {
      // Its losses and its errors were delivered before the position was saved.
      if (Status status = recall_step(map); status.paused && !status.loss) return status;
    } catch (const Error& error) {
      if (!may_have_been_delivered(error)) throw;
      if (--recall.faults_left < 0) recall.failure = unskippable(error);
    }
  }
  finish_recall(recalled);
  return {};
}

Status HoldingInput::recall_step(EarlyMap* map) {
  Recall& recall = *recall_;
  const int64_t wanted = recall.number_at(recall.next);
  if (recall.leg + 1 < recall.route.size()) {
    const Landmark& ahead = recall.route[recall.leg + 1];
    if (ahead.restarts ? ahead.tally.elements <= wanted : ahead.tally.elements == taken()) {
      ++recall.leg;
      if (ahead.restarts) start_at(ahead);
      return {};
    }
  }
  // The mixture may have lost a source since, which would shift the numbers.
  const bool by_key = recall.has_keys && recall.route[recall.leg].era != era_;
  const int64_t leg_end =
      recall.route[std::min(recall.leg + 1, recall.route.size() - 1)].tally.elements;
  size_t end = recall.next;
  Run run;
  Status status;
  if (by_key) {
    while (recall.number_at(end) < leg_end) ++end;
    status =
        pull(run, std::clamp<int64_t>(recall.number_at(end - 1) + 1 - taken(), 1, kLongestRun));
  } else if (taken() < wanted) {
    status = skip(wanted - taken());
  } else {
    const int64_t stop = std::min(wanted + kLongestRun, leg_end);
    while (recall.number_at(end) < stop &&
           recall.number_at(end) - wanted == static_cast<int64_t>(end - recall.next)) {
      ++end;
    }
    status = pull(run, static_cast<int64_t>(end - recall.next));
  }
  if (status.ended() && !by_key) {
    recall.faults_left = 0;
    refuse_early_end();
  }

  if (map != nullptr) map->on_arrival(run);
  const bool is_due = recall.holding.add(run);
  std::unordered_map<uint64_t, size_t> places;
  for (size_t at = recall.next; by_key && at < end; ++at) {
    places.emplace(recall.held[recall.by_number[at]].key, recall.by_number[at]);
  }
  for (Ref& ref : run) {
    const auto match = places.find(ref.key().element);
    if (by_key && match == places.end()) continue;
    Ref& kept = recall.elements[by_key ? match->second : recall.by_number[recall.next++]];
    kept = std::move(ref);
    recall.found.push_back(&kept);
  }
  if (by_key && (status.ended() || taken() > recall.number_at(end - 1))) recall.next = end;
  if (is_due) {
    recall.holding.trim(recall.found);
    if (map != nullptr) map->consider(recall.found, recall.holding);
  }
  return status;
}

void HoldingInput::finish_recall(Recalled& recalled) {
  const std::unique_ptr<Recall> recall = std::move(recall_);
  std::ranges::sort(recall->found);
  for (Ref* element : recall->found) {
    const size_t place = element - recall->elements.data();
    recalled.held.push_back({recall->held[place].number, element->key().element});
    recalled.places.push_back(place);
    recalled.elements.push_back(std::move(*element));
  }
  recall->scope.epochs->raise_to(recall->later_epochs.begun);
  if (recall->route.back().position.ended) close_at(recall->route.back().position);

  const Tally present = tally();
  const bool began_epochs = recall->began_epochs || present.epochs > 0;
  for (Landmark& each : recall->route) {
    each.tally.faults = present.faults - each.tally.faults;
    each.tally.epochs = present.epochs - (began_epochs ? 1 : 0);
  }
  landmarks_ = std::make_shared<const Landmarks>(std::move(recall->route));
}

}  // namespace feedline
