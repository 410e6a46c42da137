#include "pipeline/cursor.h"

#include <algorithm>

#include "base/error.h"

namespace feedline {
namespace {

struct InStep final : Cursor {
  using Cursor::Cursor;

  Position settle(const Position& position) const override {
    const int64_t back = std::max<int64_t>(-position.skip, 0);
    Position exact = position;
    exact.skip += back;
    auto plain = std::make_shared<Cursor>(*this);
    plain->numbers[0] -= back;
    for (Position& input : plain->inputs) input = input.before(back).settled();
    exact.cursor = std::move(plain);
    return exact;
  }
};

// `numbers` has the sizes of the runs.
struct Joined final : Cursor {
  using Cursor::Cursor;

  Position settle(const Position& position) const override {
    int64_t back = -position.skip;
    size_t run = numbers.size() - 1;
    for (; run > 0 && back >= numbers[run]; --run) back -= numbers[run];
    Position found = inputs[run].before(back).settled();
    found.ended = found.ended || position.ended;
    return found;
  }
};

struct Filtered final : Cursor {
  Filtered(Position end, std::vector<int32_t> kept)
      : Cursor({}, {}, {std::move(end)}), followers(std::move(kept)) {}

  Position settle(const Position& position) const override {
    Position found = inputs[0].before(followers.at(followers.size() - 1 + position.skip)).settled();
    found.ended = found.ended || position.ended;
    return found;
  }

  std::vector<int32_t> followers;
};

}  // namespace

Position Position::settled() const { return cursor ? cursor->settle(*this) : *this; }

bool Position::replays_epochs() const { return skips_epochs || (cursor && cursor->replays_epochs); }

bool Position::is_mixed() const { return cursor && cursor->is_mixed; }

Cursor::Cursor(std::string_view kind, Numbers numbers, Positions inputs)
    : kind(kind),
      numbers(std::move(numbers)),
      inputs(std::move(inputs)),
      replays_epochs(std::ranges::any_of(this->inputs, &Position::replays_epochs)),
      is_mixed(std::ranges::any_of(this->inputs, &Position::is_mixed)) {}

Position Cursor::settle(const Position& position) const {
  if (inputs.empty() && position.cursor.get() == this) return position;
  auto plain = std::make_shared<Cursor>(*this);
  for (Position& input : plain->inputs) input = input.settled();
  Position found = position;
  found.cursor = std::move(plain);
  return found;
}

Position in_step(std::string_view kind, Numbers numbers, Positions inputs) {
  return position_at<InStep>(kind, std::move(numbers), std::move(inputs));
}

Position joined(std::vector<Stretch> stretches) {
  if (stretches.size() == 1) return std::move(stretches[0].end);
  Numbers sizes;
  Positions ends;
  sizes.reserve(stretches.size());
  ends.reserve(stretches.size());
  for (Stretch& stretch : stretches) {
    sizes.push_back(stretch.size);
    ends.push_back(std::move(stretch.end));
  }
  return position_at<Joined>("", std::move(sizes), std::move(ends));
}

Position filtered(Position end, std::vector<int32_t> followers) {
  return position_at<Filtered>(std::move(end), std::move(followers));
}

void refuse_position() {
  fail(Code::kFailedPrecondition, Blame::kOther, "The saved position does not fit this pipeline.");
}

SavedCursor::SavedCursor(const Position& position, std::string_view kind)
    : cursor_(position.cursor) {
  if (cursor_ && cursor_->kind != kind) refuse_position();
}

int64_t SavedCursor::number(int64_t least, int64_t most) {
  if (!cursor_) return 0;
  if (next_number_ == cursor_->numbers.size()) refuse_position();
  const int64_t found = cursor_->numbers[next_number_++];
  if (found < least || found > most) refuse_position();
  return found;
}

size_t SavedCursor::count() {
  return cursor_ ? number(0, std::ssize(cursor_->numbers) + std::ssize(cursor_->inputs)) : 0;
}

Numbers SavedCursor::numbers(size_t count) {
  Numbers found(cursor_ ? count : 0);
  for (int64_t& each : found) each = number(INT64_MIN);
  return found;
}

Position SavedCursor::input() {
  if (!cursor_) return {};
  if (next_input_ == cursor_->inputs.size()) refuse_position();
  return cursor_->inputs[next_input_++];
}

}  // namespace feedline
