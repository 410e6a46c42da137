// Operations that decode and encode sound.
#include <algorithm>

#include "ops/axes.h"
#include "ops/signal/wav_file.h"

namespace feedline {
namespace {

// Fills a matrix of `shape`. The last channel stands in for missing ones, and silence follows.
void decode_into(const WavFile& file, const Shape& shape, float* to) {
  const int64_t frames = std::min(shape[0], file.frames());
  const int64_t channels = shape[1];
  if (channels == file.channels()) {
    file.decode(frames * channels, to);
  } else {
    Column stored = Column::allocate(DType::kFloat32, frames, {file.channels()});
    file.decode(frames * file.channels(), stored.mutable_data<float>());
    for (int64_t channel = 0; channel < channels; ++channel) {
      const float* from = stored.data<float>() + std::min(channel, file.channels() - 1);
      for (int64_t frame = 0; frame < frames; ++frame) {
        to[frame * channels + channel] = from[frame * file.channels()];
      }
    }
  }
  std::fill(to + frames * channels, to + shape.size(), 0.0F);
}

// "samples" and "channels" are -1 for as many as each file has.
Columns decode_wav(const Call& call, const Attr& attrs) {
  require_dtype(call[0], DType::kString);
  if (call[0].shape().rank() != 0) {
    invalid("decode_wav takes one file, not a tensor of shape ", call[0].shape(), ".");
  }
  const int64_t samples = attrs["samples"].integer();
  const int64_t channels = attrs["channels"].integer();
  std::vector<WavFile> files;
  files.reserve(call.rows);
  for (int64_t row = 0; row < call.rows; ++row)
    files.emplace_back(*call[0].data<std::string_view>(row));
  Column audio = allocate_rows(DType::kFloat32, call.rows, false, [&](int64_t row) {
    return Shape{samples < 0 ? files[row].frames() : samples,
                 channels < 0 ? files[row].channels() : channels};
  });
  Column rates = Column::allocate(DType::kInt32, call.rows, {});
  for (int64_t row = 0; row < call.rows; ++row) {
    decode_into(files[row], audio.shape(row), audio.mutable_data<float>(row));
    *rates.mutable_data<int32_t>(row) = files[row].sample_rate();
  }
  return {audio, rates};
}

// The second input is the sample rate.
Columns encode_wav(const Call& call) {
  require_dtype(call[0], DType::kFloat32);
  Column files = Column::allocate(DType::kString, call.rows, {});
  Arena arena;
  for (int64_t row = 0; row < call.rows; ++row) {
    const Shape& shape = call[0].shape(row);
    if (shape.rank() != 2) invalid("audio must be [samples, channels], not ", shape, ".");
    const size_t size = wav_size(shape.size());
    char* file = arena.allocate(size);
    write_wav(call[0].items<float>(row), shape[1], call[1].integer(row), file);
    *files.mutable_data<std::string_view>(row) = {file, size};
  }
  files.set_referents(arena.release());
  return {files};
}

const Registration kDecodeWav("decode_wav", with_attrs(decode_wav), {Layout::kUniform}, kHeavy);
const Registration kEncodeWav("encode_wav", stateless(encode_wav), {Layout::kAny}, kHeavy);

}  // namespace
}  // namespace feedline
