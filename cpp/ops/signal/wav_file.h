// The WAV format: RIFF and RF64 files of integer, float, A-law or mu-law samples.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace feedline {

// A view of a file's bytes. A frame is one sample of each channel.
class WavFile {
 public:
  // Throws unless `bytes` are a whole file that can be decoded.
  explicit WavFile(std::string_view bytes);

  int64_t channels() const { return channels_; }
  int32_t sample_rate() const { return sample_rate_; }
  int64_t frames() const { return std::ssize(samples_) / (channels_ * sample_bytes_); }

  // Writes the first `count` samples, which must exist. Integers are scaled to [-1, 1).
  void decode(int64_t count, float* to) const { decoder_(samples_.data(), count, to); }

 private:
  void read_format(std::string_view chunk);

  std::string_view samples_;
  void (*decoder_)(const char* from, int64_t count, float* to) = nullptr;
  int64_t channels_ = 0;
  int64_t sample_bytes_ = 0;
  int32_t sample_rate_ = 0;
};

// The number of bytes that `write_wav` writes. Throws if the format cannot hold so many.
size_t wav_size(size_t samples);

// Writes a file of 16-bit samples.
void write_wav(std::span<const float> samples, int64_t channels, int64_t sample_rate, char* to);

}  // namespace feedline
