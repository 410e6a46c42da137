// Runs of neighbouring words, joined.
#include <algorithm>

#include "ops/strings/items.h"
#include "ops/strings/lists.h"

namespace feedline {
namespace {

// Takes Lists of strings, and gives the values and row splits of their n-grams.
class Ngrams {
 public:
  explicit Ngrams(const Attr& attrs)
      : widths_(attrs["widths"].integers()),
        separator_(attrs["separator"].text()),
        left_(attrs["left"].text()),
        right_(attrs["right"].text()),
        padding_(attrs["padding"].integer()),
        keeps_short_(attrs["keep_short"].flag()) {}

  Columns operator()(const Call& call) const {
    StringWriter out;
    ListRows<std::string_view> result;
    for (int64_t row = 0; row < call.rows; ++row) {
      const Lists lists(call.inputs, row);
      for (int64_t list = 0; list < lists.count(); ++list) {
        // TensorFlow pads an empty list only if another one has words.
        if (call[0].size(row) > 0) add_all(lists.at<std::string_view>(list), out, result.items);
        result.end_list();
      }
      result.end_row();
    }
    return result.finish(DType::kString, out.release());
  }

 private:
  using Words = std::span<const std::string_view>;
  using Grams = ItemBuffer<std::string_view>;

  void add_all(Words words, StringWriter& out, Grams& grams) const {
    const int64_t before = grams.size();
    for (const int64_t width : widths_) add(words, width, out, grams);
    if (keeps_short_ && grams.size() == before && !words.empty()) {
      add(words, std::ssize(words) + 2 * padding_, out, grams);
    }
  }

  void add(Words words, int64_t width, StringWriter& out, Grams& grams) const {
    const int64_t padding = std::min(padding_, width - 1);
    for (int64_t first = -padding; first + width <= std::ssize(words) + padding; ++first) {
      grams.push_back(joined(width, separator_, out, [&](int64_t index) -> std::string_view {
        const int64_t at = first + index;
        if (at < 0) return left_;
        return at < std::ssize(words) ? words[at] : std::string_view(right_);
      }));
    }
  }

  std::vector<int64_t> widths_;
  std::string separator_;
  std::string left_;
  std::string right_;
  int64_t padding_;  // The most on each side.
  bool keeps_short_;
};

const Registration kNgrams("ngrams", make_kernel<Ngrams>, {Layout::kAny});

}  // namespace
}  // namespace feedline
