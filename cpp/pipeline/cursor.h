// Where a stage is in its stream, in a form from which it can be started again.
//
// A position is a cursor, which the stage has made at some moment, and the number of elements that
// it has given since. A restore starts the stage from the cursor and skips that many. So a stage
// that makes no cursor is still restored correctly, by replay.
//
// Positions are immutable and share their parts. They travel with the elements, so the consumer has
// the position of the last element that it took, however far the pipeline has read.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace feedline {

struct Cursor;

struct Position {
  // The position `count` elements earlier. At least one element of the last pull must remain.
  Position before(int64_t count) const {
    Position earlier = *this;
    earlier.skip -= count;
    return earlier;
  }
  // The same position, made of plain cursors alone.
  Position settled() const;

  // Whether going back to it begins an epoch, whose number another branch could take first.
  bool replays_epochs() const;
  // Whether its elements come from a mixture, whose weights may be changed at this very position.
  bool is_mixed() const;

  std::shared_ptr<const Cursor> cursor = nullptr;  // Null for the start.
  int64_t skip = 0;                                // Below 0 only until it is settled.
  int64_t faults = 0;  // The errors among those elements that belonged to none.
  bool ended = false;
  bool skips_epochs = false;
};

using Numbers = std::vector<int64_t>;
using Positions = std::vector<Position>;

// A stage's own state, and the positions of its inputs. It holds no elements.
//
// Most positions are never saved. A subclass puts off work until `settle` is called.
struct Cursor {
  // `kind` must outlive every cursor, as a literal does.
  Cursor(std::string_view kind, Numbers numbers, Positions inputs = {});
  Cursor(const Cursor&) = default;
  Cursor(Cursor&&) = default;
  Cursor& operator=(const Cursor&) = default;
  Cursor& operator=(Cursor&&) = default;
  virtual ~Cursor() = default;

  // Does the work of `Position::settled` for a position that has this cursor.
  virtual Position settle(const Position& position) const;

  std::string_view kind;
  Numbers numbers;
  Positions inputs;
  std::string bytes;
  bool replays_epochs = false;
  bool is_mixed = false;
};

template <typename T = Cursor, typename... Arguments>
Position position_at(Arguments&&... arguments) {
  return {std::make_shared<const T>(std::forward<Arguments>(arguments)...)};
}

// For a stage that gives one element for each that it takes from every input, and counts them in
// `numbers[0]`. It is the position after a run, and is exact within that run too.
Position in_step(std::string_view kind, Numbers numbers, Positions inputs);

// The position after runs that are handed on as one. Each has its size and the position after it.
struct Stretch {
  int64_t size;
  Position end;
};
Position joined(std::vector<Stretch> stretches);

// The position after the elements that were kept of a run. Each is given as the number of elements
// that followed it in that run.
Position filtered(Position end, std::vector<int32_t> followers);

// Reads a saved cursor from its start. Since that may come from anywhere, it checks what it gives.
class SavedCursor {
 public:
  SavedCursor() = default;
  SavedCursor(const Position& position, std::string_view kind);

  // False at the start of a stage, when every number is 0 and every input is at its own start.
  explicit operator bool() const { return cursor_ != nullptr; }

  int64_t number(int64_t least = 0, int64_t most = INT64_MAX);
  uint64_t bits() { return number(INT64_MIN); }
  // The size of a list that follows.
  size_t count();
  // None at the start of a stage.
  Numbers numbers(size_t count);
  Position input();
  std::string_view bytes() const { return cursor_->bytes; }

 private:
  std::shared_ptr<const Cursor> cursor_;
  size_t next_number_ = 0;
  size_t next_input_ = 0;
};

[[noreturn]] void refuse_position();

}  // namespace feedline
