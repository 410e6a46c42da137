// The distinct items of a vector.
#include <algorithm>
#include <bit>

#include "ops/array/keys.h"
#include "ops/array/pieces.h"
#include "ops/array/scratch.h"
#include "ops/axes.h"

namespace feedline {
namespace {

// Numbers the distinct items of one row after another, in the order in which they first appear.
template <typename SortKey>
class Numbering {
 public:
  Numbering(const Column& input, size_t items)
      : input_(input), first_places_(first_room_.take(items)), counts_(count_room_.take(items)) {}

  // Returns how many distinct items the row has.
  int64_t add(int64_t row, Column& numbers) {
    const size_t size = input_.size(row);
    if (size == 0) return 0;
    const std::span<SortKey> keys = key_room_.take(size);
    const std::span<SortKey> found = number_room_.take(size);
    const size_t before = distinct_;
    if (input_.dtype() == DType::kString) {
      const auto* strings = input_.data<std::string_view>(row);
      std::transform(strings, strings + size, keys.begin(), std::hash<std::string_view>());
      number_by_hash(keys, found,
                     [strings](size_t a, size_t b) { return strings[a] == strings[b]; });
    } else {
      key_reader<SortKey>(input_.dtype())(input_.data(row), size, 0, keys.data());
      number_keys(keys, found);
    }
    store_integers<SortKey>(found, input_.size(row), numbers, row);
    return static_cast<int64_t>(distinct_ - before);
  }

  // For the distinct items of all rows so far.
  std::span<const SortKey> first_places() const { return first_places_; }
  std::span<const SortKey> counts() const { return counts_; }

 private:
  static constexpr SortKey kEmpty = ~SortKey{0};
  static constexpr SortKey kNanKey = ~SortKey{0};

  void number_keys(std::span<const SortKey> keys, std::span<SortKey> numbers) {
    SortKey low = keys[0];
    SortKey high = keys[0];
    for (const SortKey key : keys) {
      low = std::min(low, key);
      high = std::max(high, key);
    }
    const bool has_nan = is_floating(input_.dtype()) && high == kNanKey;
    if (has_nan || high - low > 4 * keys.size()) {
      return number_by_hash(keys, numbers, [](size_t, size_t) { return true; });
    }
    const std::span<SortKey> slots = empty_slots(size_t{high - low} + 1);
    number(numbers, [=](size_t at) { return &slots[keys[at] - low]; });
  }

  // `are_equal` decides for two places with the same key.
  template <typename Equal>
  void number_by_hash(std::span<const SortKey> keys, std::span<SortKey> numbers,
                      const Equal& are_equal) {
    const auto bits = static_cast<int>(std::bit_width(2 * keys.size()));
    const std::span<SortKey> slots = empty_slots(size_t{1} << bits);
    const SortKey* const first_places = &first_places_[distinct_];
    const bool may_be_nan = is_floating(input_.dtype());
    SortKey nan_slot = kEmpty;  // Emptied for each NaN, which equals nothing.
    number(numbers, [&](size_t at) {
      const uint64_t key = keys[at];
      if (may_be_nan && key == kNanKey) return &(nan_slot = kEmpty);
      size_t slot = (key ^ key >> 32) * 0x9e3779b97f4a7c15 >> (64 - bits);
      for (; slots[slot] != kEmpty; slot = (slot + 1) & (slots.size() - 1)) {
        const SortKey first = first_places[slots[slot]];
        if (keys[first] == key && are_equal(at, first)) break;
      }
      return &slots[slot];
    });
  }

  // `slot_of` finds where the number of the item at a place is kept.
  template <typename Find>
  void number(std::span<SortKey> numbers, const Find& slot_of) {
    SortKey* const first_places = &first_places_[distinct_];
    SortKey* const counts = &counts_[distinct_];
    SortKey next = 0;
    for (size_t at = 0; at < numbers.size(); ++at) {
      SortKey* const slot = slot_of(at);
      // Whether an item is new cannot be predicted, so the next one's entries are always written.
      first_places[next] = static_cast<SortKey>(at);
      counts[next] = 0;
      const SortKey number = std::min(*slot, next);
      next += number == next ? 1 : 0;
      ++counts[number];
      *slot = numbers[at] = number;
    }
    distinct_ += next;
  }

  std::span<SortKey> empty_slots(size_t count) {
    const std::span<SortKey> slots = slots_.take(count);
    std::fill(slots.begin(), slots.end(), kEmpty);
    return slots;
  }

  const Column& input_;
  Scratch<SortKey> key_room_, number_room_, first_room_, count_room_, slots_;
  std::span<SortKey> first_places_;
  std::span<SortKey> counts_;
  size_t distinct_ = 0;
};

// Gives the distinct items, each item's number among them, and how often each appears.
Columns unique(const Call& call, const Attr& attrs) {
  const DType dtype = attrs["dtype"].dtype();
  const Column& input = call[0];
  Column numbers = allocate_rows(dtype, call.rows, !input.has_cells(), [&](int64_t row) {
    const Shape& shape = input.shape(row);
    if (shape.rank() != 1) invalid("unique needs a vector, not the shape ", shape, ".");
    return shape;
  });
  size_t items = 0;
  for (int64_t row = 0; row < call.rows; ++row) items += input.size(row);
  Column values;
  Column counts;
  visit_key_type(input, [&]<typename SortKey>(Type<SortKey>) {
    Numbering<SortKey> numbering(input, items);
    std::vector<int64_t> lengths(call.rows);
    for (int64_t row = 0; row < call.rows; ++row) lengths[row] = numbering.add(row, numbers);
    values = Column::allocate_ragged(input.dtype(), lengths, {});
    counts = Column::allocate_ragged(dtype, lengths, {});
    for (int64_t row = 0, first = 0; row < call.rows; first += lengths[row++]) {
      take_pieces(input.data(row), numbering.first_places().subspan(first, lengths[row]),
                  item_size(input.dtype()), values.mutable_data(row));
      store_integers(numbering.counts().subspan(first, lengths[row]), input.size(row), counts, row);
    }
  });
  return {values, numbers, counts};
}

const Registration kUnique("unique", with_attrs(unique), {Layout::kAny});

}  // namespace
}  // namespace feedline
