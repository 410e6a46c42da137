#include "pipeline/steps.h"

#include <algorithm>
#include <chrono>
#include <iterator>

#include "tensor/origins.h"

namespace feedline {
namespace {

void keep_chosen(Piece& piece) {
  Run run = std::exchange(piece.run, {});
  std::vector<int32_t> followers;
  followers.reserve(run.size());
  size_t at = 0;
  const auto keep = [&](Ref element) {
    piece.run.push_back(std::move(element));
    followers.push_back(static_cast<int32_t>(run.size() - 1 - at));
  };
  while (at < run.size()) {
    if (run[at].failed()) {
      keep(std::move(run[at]));
      ++at;
      continue;
    }
    Block block = run[at].block();
    const Column verdicts = std::move(block.columns.back());
    block.columns.pop_back();
    const int64_t rows = block.rows;
    const Ref anchor = Ref::to(std::move(block), 0);
    // What is dropped is never checked at delivery, and its verdict may come of wrong bytes.
    const Column& origins = anchor.block().origins;
    const bool doubtful = may_have_changed(origins);
    for (int64_t row = 0; row < rows; ++row, ++at) {
      if (verdicts.dtype() != DType::kBool || verdicts.shape(row).rank() != 0) {
        Error error(Code::kInvalidArgument, "A filter's predicate must return one boolean.");
        anchor.block().locate(row, error);
        keep(Ref::failure(std::move(error), run[at].key()));
      } else if (*verdicts.data<bool>(row)) {
        keep(anchor.share(row, run[at].key()));
      } else if (doubtful) {
        std::optional<Error> changed = changed_origin(origins, row);
        if (changed) keep(Ref::failure(std::move(*changed), run[at].key()));
      }
    }
  }
  if (followers.size() < run.size())
    piece.end = filtered(std::move(piece.end), std::move(followers));
  Ref::release_all(run);
}

void take_step(const Steps& work, size_t at, Piece& piece, std::vector<Piece>& left) {
  const int64_t size = std::ssize(piece.run);
  Run results;
  try {
    results = work.steps[at].apply(piece.run, work.whole);
  } catch (const Error& error) {
    if (is_transient(error) && !piece.run.empty()) {
      left.insert(left.begin(), Piece{std::move(piece.run), std::move(piece.end), at});
    }
    throw;
  }
  // Pieces double in size, since the elements may also turn small again.
  auto place = left.begin();
  auto next = std::make_move_iterator(piece.run.begin());
  for (int64_t rest = std::ssize(piece.run), count = size - rest; rest > 0; count *= 2) {
    count = std::min(count, rest);
    rest -= count;
    const auto first = std::exchange(next, next + count);
    place = std::next(left.insert(place, Piece{Run(first, next), piece.end.before(rest), at}));
  }
  piece.end.skip -= std::ssize(piece.run);
  piece.run = std::move(results);
  if (work.steps[at].filters) keep_chosen(piece);
}

// Takes the screen at `at`, if that pays, and then its filter.
void take_screened_step(const Steps& work, size_t at, Piece& piece, std::vector<Piece>& left) {
  Screening& screening = *work.steps[at].screening;
  const auto is_begun = [](const Ref& ref) { return ref.block().applied != Applied::kNot; };
  const bool screens = screening.is_on() && std::ranges::none_of(piece.run, is_begun);
  const int64_t elements = std::ssize(piece.run);
  const size_t put_off = left.size();
  const auto start = std::chrono::steady_clock::now();
  if (screens) take_step(work, at, piece, left);
  if (!piece.run.empty()) take_step(work, at + 1, piece, left);
  if (left.size() > put_off) return;
  const auto time = std::chrono::steady_clock::now() - start;
  screening.note(screens, {elements, std::ssize(piece.run), time});
}

}  // namespace

Piece Steps::finish(Piece piece, std::vector<Piece>& left) const {
  for (size_t at = piece.steps_done; at < steps.size() && !piece.run.empty(); ++at) {
    if (steps[at].screening) {
      take_screened_step(*this, at++, piece, left);
    } else {
      take_step(*this, at, piece, left);
    }
  }
  return piece;
}

}  // namespace feedline
