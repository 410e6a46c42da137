// A chain of operations on one image, which the planner has made into one.
//
// As many steps as fit are folded into an image::Pass, which then asks a decoder for only the
// window that it needs. A step that does not plainly fit runs as the operation it was. So odd
// arguments give the results and the errors that they would without fusion.
#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "image/format.h"
#include "image/pass.h"
#include "image/png_codec.h"
#include "ops/axes.h"
#include "ops/image/decoder.h"
#include "ops/image/resize.h"
#include "ops/timing.h"
#include "tensor/batch_memory.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

using image::Extent;
using image::Pass;

// A step's inputs other than the image, for one row.
struct Arguments {
  const Column& operator[](size_t index) const { return call[places[index]]; }

  const Call& call;
  std::span<const int64_t> places;
  int64_t row;
};

// Adds a step to the pass, or changes nothing and returns false.
using Fold = std::function<bool(Pass&, const Arguments&)>;

// `begin` and `end` have a position for each axis.
bool fold_crop(Pass& pass, const Shape& begin, const Shape& end) {
  const image::Window window{begin[0], begin[1], end[0] - begin[0], end[1] - begin[1]};
  const Extent extent = pass.extent();
  if (!extent.holds(window) || begin[2] != 0 || end[2] != extent.channels) return false;
  pass.crop(window);
  return true;
}

bool fold_slice(Pass& pass, const Arguments& arguments) {
  const Shape shape = pass.extent().shape();
  const Shape begin = per_axis(arguments[0], arguments.row);
  Shape end = per_axis(arguments[1], arguments.row);
  if (begin.rank() != 3 || end.rank() != 3) return false;
  for (int axis = 0; axis < 3; ++axis) {
    if (begin[axis] < 0 || begin[axis] > shape[axis] || end[axis] < -1 || end[axis] > shape[axis]) {
      return false;
    }
    end[axis] = end[axis] == -1 ? shape[axis] : begin[axis] + end[axis];
  }
  return fold_crop(pass, begin, end);
}

// The planner gives only keys of at most three slices, and perhaps an ellipsis.
bool fold_subscript(std::string_view key, Pass& pass, const Arguments& arguments) {
  const Shape shape = pass.extent().shape();
  Shape begin = {0, 0, 0};
  Shape end = shape;
  size_t input = 0;
  int axis = 0;
  const auto next_bound = [&] {
    const int64_t bound = arguments[input++].integer(arguments.row);
    return std::clamp<int64_t>(bound < 0 ? bound + shape[axis] : bound, 0, shape[axis]);
  };
  for (const char entry : key) {
    if (entry == '.') {
      axis += 4 - static_cast<int>(key.size());
      continue;
    }
    if (arguments[input++].integer(arguments.row) != 1) return false;
    if (entry == 'f' || entry == 'b') begin[axis] = next_bound();
    if (entry == 'u' || entry == 'b') end[axis] = next_bound();
    ++axis;
  }
  return fold_crop(pass, begin, end);
}

bool fold_flip(Pass& pass, const Arguments& arguments) {
  if (arguments[0].dtype() != DType::kBool || arguments[0].size(arguments.row) != 1) return false;
  if (*arguments[0].data<bool>(arguments.row)) pass.flip_left_right();
  return true;
}

bool fold_cast(Pass& pass, const Arguments& /*arguments*/) {
  if (pass.dtype() != DType::kUInt8) return pass.dtype() == DType::kFloat32;
  pass.cast_to_float();
  return true;
}

bool fold_arithmetic(image::Arithmetic arithmetic, Pass& pass, const Arguments& arguments) {
  const Shape& shape = arguments[0].shape(arguments.row);
  const int64_t size = shape.size();
  if (pass.dtype() != DType::kFloat32 || arguments[0].dtype() != DType::kFloat32 ||
      shape.rank() > 3 ||
      (size != 1 && (size != pass.extent().channels || shape[shape.rank() - 1] != size))) {
    return false;
  }
  const std::span<const float> operand = arguments[0].items<float>(arguments.row);
  const auto is_not_a_number = [](float value) { return std::isnan(value); };
  if (std::any_of(operand.begin(), operand.end(), is_not_a_number)) return false;
  pass.scale({arithmetic, operand});
  return true;
}

image::Arithmetic arithmetic_named(const std::string& name) {
  using image::Arithmetic;
  const std::map<std::string, Arithmetic> by_name = {
      {"add", Arithmetic::kAdd},           {"subtract", Arithmetic::kSubtract},
      {"multiply", Arithmetic::kMultiply}, {"divide", Arithmetic::kDivide},
      {"minimum", Arithmetic::kMinimum},   {"maximum", Arithmetic::kMaximum}};
  return by_name.at(name);
}

bool fold_resize(const image::ResizeRule& rule, Pass& pass, const Arguments& arguments) {
  if (pass.blends()) return false;
  pass.resize(rule, resized_extent(rule, pass.extent(), arguments[0], arguments.row));
  return true;
}

// A size of -1 stands for any.
bool has_shape(const Pass& pass, const Shape& wanted) {
  const Shape shape = pass.extent().shape();
  return std::equal(shape.begin(), shape.end(), wanted.begin(), wanted.end(),
                    [](int64_t size, int64_t asked) { return asked == size || asked == -1; });
}

bool fold_reshape(Pass& pass, const Arguments& arguments) {
  return per_axis(arguments[0], arguments.row) == pass.extent().shape();
}

bool fold_transpose(Pass& pass, const Arguments& arguments) {
  if (pass.dtype() != DType::kFloat32 || per_axis(arguments[0], arguments.row) != Shape{2, 0, 1}) {
    return false;
  }
  pass.put_channels_first();
  return true;
}

Fold make_fold(const std::string& name, const Attr& attrs) {
  if (name == "slice") return fold_slice;
  if (name == "subscript") return std::bind_front(fold_subscript, attrs["key"].text());
  if (name == "flip_left_right") return fold_flip;
  if (name == "cast") return fold_cast;
  if (name == "reshape") return fold_reshape;
  if (name == "transpose") return fold_transpose;
  if (name == "resize_image") return std::bind_front(fold_resize, read_resize_rule(attrs));
  if (name == "binary") {
    return std::bind_front(fold_arithmetic, arithmetic_named(attrs["operation"].text()));
  }
  if (name == "ensure_shape") {
    return [wanted = attrs["shape"].shape()](Pass& pass, const Arguments&) {
      return has_shape(pass, wanted);
    };
  }
  return [fits = name == "identity"](Pass&, const Arguments&) { return fits; };
}

// The first input is the image, or its file. Each of "steps" has an operation's "name" and "attrs",
// and "arguments": which inputs follow the image. With "final", the result goes into the batch.
class Chain {
 public:
  explicit Chain(const Attr& attrs) : final_(attrs["final"].flag()) {
    for (const Attr& step : attrs["steps"].list()) {
      const std::string name = step["name"].text();
      if (name == "decode_image") decoder_.emplace(step["attrs"]);
      steps_.push_back({Op(name, step["attrs"]), make_fold(name, step["attrs"]),
                        step["arguments"].integers(), site_of(step["attrs"]),
                        name == "resize_image"});
    }
  }

  Columns operator()(const Call& call) const {
    std::vector<Columns> results(call.rows);
    for (int64_t row = 0; row < call.rows; ++row) {
      size_t next = 0;
      Column value = call[0].slice(row, 1);
      while (next < steps_.size()) value = advance(value, next, call, row);
      results[row] = {std::move(value)};
    }
    return join_results(results);
  }

 private:
  struct Step {
    Op op;
    Fold fold;
    std::vector<int64_t> arguments;
    Site site;
    bool resizes;
  };

  // Takes `value` through one or more steps from `next` on, and moves `next` past them.
  Column advance(const Column& value, size_t& next, const Call& call, int64_t row) const {
    const size_t first = next;
    Timed timed(steps_[first].site);
    if (next == 0 && decoder_ && decoder_->gives_plain_pixels() &&
        value.dtype() == DType::kString && value.shape().rank() == 0) {
      const std::string_view bytes = *value.data<std::string_view>();
      const image::Format format = image::format_of(bytes);
      try {
        if (format == image::Format::kJpeg) return from_jpeg(bytes, next, call, row);
        if (format == image::Format::kPng) return from_png(bytes, next, call, row);
      } catch (Error& error) {
        decoder_->name_feature(error);
        throw;
      }
    }
    const Shape& shape = value.shape();
    if (shape.rank() == 3 && shape.size() > 0 && shape.size() < INT32_MAX &&
        !is_indirect(value.dtype())) {
      Pass pass(value.dtype(), {shape[0], shape[1], shape[2]});
      if (fold_steps(pass, next, call, row)) {
        Column result = allocate_result(pass, next);
        timed.turn_to(site_of_pass(first, next));
        pass.run(value.data(), result.mutable_data());
        return result;
      }
    }
    const Step& step = steps_[next++];
    Columns inputs = {value};
    for (const int64_t place : step.arguments) inputs.push_back(call[place].slice(row, 1));
    return step.op.run(inputs, call.keys.subspan(row, 1)).at(0);
  }

  Column from_jpeg(std::string_view bytes, size_t& next, const Call& call, int64_t row) const {
    using Edges = image::JpegReader::Edges;
    image::JpegReader reader(bytes, decoder_->jpeg_options());
    const Extent& extent = reader.extent();
    const std::vector<int64_t>& given = steps_[next++].arguments;
    const image::Window window =
        given.empty() ? extent.whole() : ImageDecoder::window(call[given[0]], row, extent);
    Pass pass(DType::kUInt8, {window.height, window.width, extent.channels});
    fold_steps(pass, next, call, row);

    // The edges of a window that was asked for depend on that window, so it cannot be narrowed.
    const image::Window needed = pass.needed();
    reader.start(given.empty() ? needed : window,
                 given.empty() ? Edges::kAsInWhole : Edges::kAlone);
    const int64_t indent = given.empty() ? 0 : needed.left * extent.channels;
    Column result = allocate_result(pass, next);
    run_decoding(
        pass, next, [&](int64_t y) { return reader.row(window.top + y) + indent; }, result);
    reader.finish();
    return result;
  }

  Column from_png(std::string_view bytes, size_t& next, const Call& call, int64_t row) const {
    image::PngReader reader(bytes, decoder_->jpeg_options().channels);
    const std::vector<int64_t>& given = steps_[next++].arguments;
    Pass pass(DType::kUInt8, reader.extent());
    if (!given.empty()) pass.crop(ImageDecoder::window(call[given[0]], row, reader.extent()));
    fold_steps(pass, next, call, row);
    reader.start(pass.needed());
    Column result = allocate_result(pass, next);
    run_decoding(
        pass, next, [&](int64_t y) { return reader.row(y); }, result);
    return result;
  }

  // Runs a pass of the steps before `next`, on the rows that the decoder gives.
  template <typename Rows>
  void run_decoding(Pass& pass, size_t next, const Rows& rows, Column& result) const {
    const Timed timed(site_of_pass(0, next));
    const auto timed_rows = [&](int64_t y) {
      const Timed decoding(steps_[0].site);
      return rows(y);
    };
    pass.run(timed_rows, result.mutable_data());
  }

  // The steps of a pass cannot be timed apart, so its resize or else its last step stands for all.
  Site site_of_pass(size_t first, size_t end) const {
    const auto folded = std::span(steps_).subspan(first, end - first);
    const auto resize = std::find_if(folded.begin(), folded.end(), std::mem_fn(&Step::resizes));
    return (resize == folded.end() ? folded.back() : *resize).site;
  }

  // Whether any step was folded.
  bool fold_steps(Pass& pass, size_t& next, const Call& call, int64_t row) const {
    const size_t first = next;
    try {
      while (next < steps_.size() && !pass.has_channels_first() &&
             steps_[next].fold(pass, {call, steps_[next].arguments, row})) {
        ++next;
      }
    } catch (const Error&) {
      // The step will run as its own operation, whose error names its own line.
      return next > first;
    }
    return next > first;
  }

  Column allocate_result(const Pass& pass, size_t next) const {
    const Shape shape = pass.shape();
    return final_ && next == steps_.size() ? BatchMemory::allocate(pass.dtype(), shape)
                                           : Column::allocate(pass.dtype(), 1, shape);
  }

  std::vector<Step> steps_;
  std::optional<ImageDecoder> decoder_;
  bool final_;
};

const Registration kChain("image_chain", make_kernel<Chain>, {Layout::kAny}, kHeavy);

}  // namespace
}  // namespace feedline
