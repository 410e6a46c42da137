// map_fn for only some slices, each of which is much work, such as the frames of a video.
#include <algorithm>
#include <unordered_map>

#include "base/bytes.h"
#include "ops/axes.h"
#include "ops/control/subsets.h"
#include "ops/program.h"
#include "tensor/batch_memory.h"

namespace feedline {
namespace {

// Takes "count" tensors to slice, then "choices" tensors of positions, and then any other values
// that "body" reads. For each choice, it gives what gathering map_fn's result would give.
//
// The first result of "body" is the slice's. Any others are shapes that the slice had on the way,
// which must be the same for all slices. With "final", the results go into the batch.
class MapChosen {
 public:
  explicit MapChosen(const Attr& attrs)
      : body_(attrs["body"].object<Program>()),
        count_(attrs["count"].integer()),
        choices_(attrs["choices"].integer()),
        final_(attrs["final"].flag()) {}

  Columns operator()(const Call& call) const {
    std::vector<Columns> results(call.rows);
    for (int64_t row = 0; row < call.rows; ++row) {
      results[row] = run_row(slice_all(call.inputs, row, 1), call.keys[row]);
    }
    return join_results(results);
  }

 private:
  Columns run_row(std::span<const Column> inputs, Key key) const {
    const int64_t length = common_length(inputs.first(count_), 0);
    std::unordered_map<int64_t, const char*> made;  // A position may be chosen many times.
    Columns first;
    Columns outputs;
    for (const Column& positions : inputs.subspan(count_, choices_)) {
      if (positions.size() == 0) invalid("No slice is chosen, so their shape is not known.");
      for (int64_t at = 0; at < positions.size(); ++at) {
        const int64_t position = integer_at(positions, 0, at);
        if (position < 0 || position >= length) invalid("There is no slice ", position, ".");
        const char*& place = made[position];
        const Columns results = place ? Columns() : run_slice(inputs, position, key);
        if (first.empty()) first = results;
        if (!place) require_alike(first, results);
        if (at == 0) outputs.push_back(allocate(first.at(0), positions.shape()));
        // Each is stacked at once, while it is still in the cache.
        char* const to = outputs.back().mutable_data() + at * first[0].row_bytes();
        copy_bytes(to, place ? place : results[0].data(), first[0].row_bytes());
        place = to;
      }
    }
    return outputs;
  }

  Columns run_slice(std::span<const Column> inputs, int64_t position, Key key) const {
    Columns arguments;
    for (const Column& whole : inputs.first(count_)) {
      arguments.push_back(
          whole.reshaped(whole.shape()[0], whole.shape().from(1)).slice(position, 1));
    }
    for (const Column& other : inputs.subspan(count_ + choices_)) arguments.push_back(other);
    const Key own_key = key.in_loop(position);
    return body_->run(std::move(arguments), {&own_key, 1});
  }

  static void require_alike(const Columns& first, const Columns& results) {
    bool alike = results[0].shape() == first[0].shape();
    for (size_t index = 1; index < first.size(); ++index) {
      alike = alike && results[index].integers() == first[index].integers();
    }
    if (!alike) invalid("The slices differ in shape.");
  }

  Column allocate(const Column& slice, const Shape& positions) const {
    if (is_indirect(slice.dtype())) invalid("Expected slices of numbers, not ", slice.dtype(), ".");
    const Shape shape = spliced(slice.shape(), 0, 0, positions);
    return final_ ? BatchMemory::allocate(slice.dtype(), shape)
                  : Column::allocate(slice.dtype(), 1, shape);
  }

  std::shared_ptr<const Program> body_;
  int64_t count_;
  int64_t choices_;
  bool final_;
};

const Registration kMapChosen("map_chosen", make_kernel<MapChosen>, {Layout::kAny});

}  // namespace
}  // namespace feedline
