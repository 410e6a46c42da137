#include "ops/signal/wav_file.h"

#include <algorithm>
#include <cmath>

#include "base/bytes.h"
#include "base/error.h"

namespace feedline {
namespace {

enum class Encoding : uint16_t {
  kInteger = 1,
  kFloat = 3,
  kALaw = 6,
  kMuLaw = 7,
  kExtensible = 0xFFFE,  // The real one follows, at kSubformatOffset.
};

// The start of the "fmt " chunk.
struct Format {
  Encoding encoding;
  uint16_t channels;
  uint32_t sample_rate;
  uint32_t bytes_per_second;
  uint16_t frame_bytes;
  uint16_t sample_bits;
};

constexpr size_t kSubformatOffset = 24;
constexpr size_t kChunkHeader = 8;
constexpr size_t kFileHeader = 12;
constexpr size_t kWrittenHeaders = kFileHeader + kChunkHeader + sizeof(Format) + kChunkHeader;
// A program that writes to a pipe cannot go back to fill in the size. SoX then leaves about this
// much, and ffmpeg and arecord more.
constexpr uint32_t kLeastPlaceholder = 0x7FFF0000;

float from_unsigned_byte(const char* at) {
  return static_cast<float>(load<uint8_t>(at) - 128) / 128;
}
float from_int16(const char* at) { return static_cast<float>(load<int16_t>(at)) * 0x1p-15F; }
float from_int24(const char* at) {
  return static_cast<float>(load<int8_t>(at + 2) * 65536 + load<uint16_t>(at)) * 0x1p-23F;
}
float from_int32(const char* at) { return static_cast<float>(load<int32_t>(at)) * 0x1p-31F; }
float from_float(const char* at) { return load<float>(at); }
float from_double(const char* at) { return static_cast<float>(load<double>(at)); }

// G.711 stores a sign, three bits of exponent and four of mantissa, with some of them inverted.
float from_a_law(const char* at) {
  const int code = load<uint8_t>(at) ^ 0x55;
  const int exponent = code >> 4 & 7;
  const int mantissa = (code & 15) * 16 + 8;
  const int size = exponent == 0 ? mantissa : (mantissa + 256) << (exponent - 1);
  return static_cast<float>(code >= 128 ? size : -size) * 0x1p-15F;
}

float from_mu_law(const char* at) {
  constexpr int kBias = 132;
  const int code = load<uint8_t>(at) ^ 0xFF;
  const int size = (((code & 15) * 8 + kBias) << (code >> 4 & 7)) - kBias;
  return static_cast<float>(code >= 128 ? -size : size) * 0x1p-15F;
}

struct SampleType {
  Encoding encoding;
  int64_t bytes;
  void (*decoder)(const char* from, int64_t count, float* to);
};

template <int64_t kBytes, auto kValue>
constexpr SampleType sample_type(Encoding encoding) {
  return {encoding, kBytes, [](const char* from, int64_t count, float* __restrict to) {
            for (int64_t at = 0; at < count; ++at) to[at] = kValue(from + at * kBytes);
          }};
}

constexpr SampleType kSampleTypes[] = {
    sample_type<1, from_unsigned_byte>(Encoding::kInteger),
    sample_type<2, from_int16>(Encoding::kInteger),
    sample_type<3, from_int24>(Encoding::kInteger),
    sample_type<4, from_int32>(Encoding::kInteger),
    sample_type<4, from_float>(Encoding::kFloat),
    sample_type<8, from_double>(Encoding::kFloat),
    sample_type<1, from_a_law>(Encoding::kALaw),
    sample_type<1, from_mu_law>(Encoding::kMuLaw),
};

}  // namespace

WavFile::WavFile(std::string_view bytes) {
  const bool is_riff = bytes.starts_with("RIFF") || bytes.starts_with("RF64");
  if (!is_riff || bytes.size() < kFileHeader || bytes.substr(8, 4) != "WAVE") {
    invalid("Expected a WAV file, but the data starts with ", quote(bytes.substr(0, kFileHeader)),
            ". Convert other formats, such as FLAC, Ogg or MP3, to WAV first.");
  }
  // Where a writer never went back, this too says that there are no samples.
  const bool is_unfinished = load<uint32_t>(&bytes[4]) + kChunkHeader != bytes.size();
  uint64_t long_size = 0;
  for (std::string_view rest = bytes.substr(kFileHeader); rest.size() >= kChunkHeader;) {
    const std::string_view name = rest.substr(0, 4);
    uint64_t size = load<uint32_t>(&rest[4]);
    rest.remove_prefix(kChunkHeader);
    if (name == "fmt ") {
      read_format(rest.substr(0, size));
    } else if (name == "ds64" && rest.size() >= 16) {
      long_size = load<uint64_t>(&rest[8]);
    } else if (name == "data") {
      if (decoder_ == nullptr) invalid("The WAV file has no format chunk before its samples.");
      if (long_size != 0) {
        size = long_size;
      } else if (size >= kLeastPlaceholder || (size == 0 && is_unfinished)) {
        size = size == 0 ? rest.size() : std::min<uint64_t>(size, rest.size());
      }
      if (size > rest.size()) {
        invalid("The WAV file is cut short: it has ", rest.size(), " of its ", size,
                " bytes of samples.");
      }
      samples_ = rest.substr(0, size);
      return;
    }
    rest.remove_prefix(std::min<uint64_t>(size + size % 2, rest.size()));
  }
  invalid("The WAV file ends before its samples start.");
}

void WavFile::read_format(std::string_view chunk) {
  if (chunk.size() < sizeof(Format)) invalid("The WAV file's format chunk is cut short.");
  auto format = load<Format>(chunk.data());
  if (format.encoding == Encoding::kExtensible && chunk.size() >= kSubformatOffset + 2) {
    format.encoding = load<Encoding>(&chunk[kSubformatOffset]);
  }
  sample_rate_ = static_cast<int32_t>(format.sample_rate);
  channels_ = format.channels;
  sample_bytes_ = (format.sample_bits + 7) / 8;
  const auto* type = std::find_if(std::begin(kSampleTypes), std::end(kSampleTypes), [&](auto each) {
    return each.encoding == format.encoding && each.bytes == sample_bytes_;
  });
  if (type == std::end(kSampleTypes)) {
    invalid("Cannot decode a WAV file of encoding ", static_cast<int>(format.encoding), " with ",
            format.sample_bits, " bits. Convert it to integer or float PCM first.");
  }
  if (channels_ == 0 || sample_rate_ <= 0 || format.frame_bytes != channels_ * sample_bytes_) {
    invalid("The WAV file's format is impossible: ", channels_, " channels of ", format.sample_bits,
            " bits in frames of ", format.frame_bytes, " bytes, at ", format.sample_rate, " Hz.");
  }
  decoder_ = type->decoder;
}

size_t wav_size(size_t samples) {
  const size_t size = kWrittenHeaders + samples * sizeof(int16_t);
  if (size > UINT32_MAX) invalid("A WAV file cannot hold ", samples, " samples.");
  return size;
}

void write_wav(std::span<const float> samples, int64_t channels, int64_t sample_rate, char* to) {
  if (channels < 1 || channels > INT16_MAX || sample_rate < 1) {
    invalid("A WAV file cannot have ", channels, " channels at ", sample_rate, " Hz.");
  }
  const auto put = [&to](auto value) {
    store(to, value);
    to += sizeof value;
  };
  const auto start_chunk = [&put](const char* name, size_t size) {
    put(load<uint32_t>(name));
    put(static_cast<uint32_t>(size));
  };
  const auto frame_bytes = static_cast<uint16_t>(channels * sizeof(int16_t));
  start_chunk("RIFF", wav_size(samples.size()) - kChunkHeader);
  put(load<uint32_t>("WAVE"));
  start_chunk("fmt ", sizeof(Format));
  put(Format{Encoding::kInteger, static_cast<uint16_t>(channels),
             static_cast<uint32_t>(sample_rate), static_cast<uint32_t>(sample_rate * frame_bytes),
             frame_bytes, 16});
  start_chunk("data", samples.size() * sizeof(int16_t));
  for (const float sample : samples) {
    // In double, adding a half rounds nothing away.
    const double scaled = std::isnan(sample) ? 0 : std::clamp(sample * 32768.0, -32768.0, 32767.0);
    put(static_cast<int16_t>(scaled + std::copysign(0.5, scaled)));
  }
}

}  // namespace feedline
