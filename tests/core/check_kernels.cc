// Holds the kernels and the parser to known values, where there is no Python to run the tests.
// Its argument names the CRC32C kernel that this CPU must be given.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <random>
#include <string>

#include "example/parser.h"
#include "example/scalars.h"
#include "example/varint.h"
#include "image/pass.h"
#include "record/crc32c.h"

namespace feedline {
namespace {

using namespace std::string_view_literals;

void require(bool holds, std::string_view what) {
  if (holds) return;
  std::cerr << "Wrong: " << what << '\n';
  std::exit(1);
}

void check_crc32c(const Crc32cKernel& kernel) {
  require(kernel.compute("123456789", 9, {}) == 0xE3069283, "the standard check value of CRC32C");
  std::mt19937 random(0);
  std::string bytes(20'000, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  // By its definition, a bit at a time, at every length, from an odd address.
  uint32_t state = ~0U;
  for (size_t size = 0; size + 1 < bytes.size(); ++size) {
    require(kernel.compute(bytes.data() + 1, size, bytes) == ~state, "the CRC32C of random bytes");
    state ^= static_cast<uint8_t>(bytes[size + 1]);
    for (int bit = 0; bit < 8; ++bit) state = (state >> 1) ^ (state & 1 ? 0x82F63B78 : 0);
  }
  std::cout << "CRC32C, " << kernel.name << ": right\n";
}

void append_varint(std::string& bytes, uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

void check_varints(const VarintKernel& kernel) {
  std::mt19937_64 random(0);
  std::vector<int64_t> values;
  std::string bytes;
  while (values.size() < 1000) {
    uint64_t value = random();
    value >>= random() % 64;
    values.push_back(static_cast<int64_t>(value));
    append_varint(bytes, value);

    std::vector<int64_t> decoded(kernel.count(bytes.data(), bytes.size()));
    require(kernel.decode(bytes.data(), bytes.size(), decoded.data()) && decoded == values,
            "varints of every width");
  }
  for (const std::string& bad : {bytes + '\x80', bytes + std::string(10, '\x80') + '\x01'}) {
    std::vector<int64_t> decoded(kernel.count(bad.data(), bad.size()));
    require(!kernel.decode(bad.data(), bad.size(), decoded.data()), "a cut or overlong varint");
  }
  std::cout << "Varints, " << kernel.name << ": right\n";
}

template <typename T>
void check_scalar(std::string_view feature, T wanted) {
  const std::string entry = std::string(kReadableBefore, '\xff').append(feature);
  const std::vector features(9, std::string_view(entry).substr(kReadableBefore));
  std::vector<T> values(features.size());
  require(decode_scalars<T>(features, nullptr, values.data()) == values.size() &&
              values == std::vector(values.size(), wanted),
          "a column of scalars");
}

void check_scalars() {
  for (int shift = 0; shift < 64; ++shift) {
    const uint64_t value = 0xF1E2D3C4B5A69788 >> shift;
    std::string varint;
    append_varint(varint, value);
    const auto size = static_cast<char>(varint.size());
    const std::string header = {'\x1a', static_cast<char>(size + 2), '\x0a', size};
    check_scalar(header + varint, static_cast<int64_t>(value));
  }
  check_scalar("\x12\x06\x0a\x04\x00\x00\xc0\xbf"sv, -1.5F);
  std::cout << "Scalars: right\n";
}

// A ramp stays a ramp when it is doubled in size, and all its values are exact in float32.
void check_image_lines() {
  constexpr image::Extent kSource = {.height = 5, .width = 21, .channels = 3};
  const auto ramp = [](float y, float x, int channel) { return 16 * y + 8 * x + 15 * channel; };
  std::vector<uint8_t> pixels;
  for (int y = 0; y < kSource.height; ++y) {
    for (int x = 0; x < kSource.width; ++x) {
      for (int channel = 0; channel < 3; ++channel) pixels.push_back(ramp(y, x, channel));
    }
  }
  const std::array divisors = {2.0F, 4.0F, 8.0F};
  image::Pass pass(DType::kUInt8, kSource);
  pass.resize({}, {2 * kSource.height, 2 * kSource.width, 3});
  pass.flip_left_right();
  pass.scale({image::Arithmetic::kDivide, divisors});
  std::vector<float> result(4 * pixels.size());
  pass.run(reinterpret_cast<const char*>(pixels.data()), reinterpret_cast<char*>(result.data()));

  const auto place = [](int64_t at, float size) {
    return std::clamp(static_cast<float>(at) / 2 - 0.25F, 0.0F, size - 1);
  };
  const float* found = result.data();
  for (int64_t y = 0; y < 2 * kSource.height; ++y) {
    for (int64_t x = 2 * kSource.width - 1; x >= 0; --x) {
      for (int channel = 0; channel < 3; ++channel) {
        const float value = ramp(place(y, kSource.height), place(x, kSource.width), channel);
        require(*found++ == value / divisors[channel], "a resized, flipped and scaled image");
      }
    }
  }
  std::cout << "Image lines: right\n";
}

FeatureSpec variable_feature(std::string key, Kind kind) {
  FeatureSpec spec;
  spec.key = std::move(key);
  spec.kind = kind;
  spec.form = FeatureSpec::Form::kVariable;
  return spec;
}

void check_parser() {
  // i: [1, 300, -1], f: [1.5, -2] and bé: ["\xff\x80"], whose bytes show a wrongly signed char.
  constexpr auto kExample =
      "\x0a\x3a"
      "\x0a\x16\x0a\x01i\x12\x11\x1a\x0f\x0a\x0d\x01\xac\x02\xff\xff\xff\xff\xff\xff\xff\xff\xff"
      "\x01\x0a\x11\x0a\x01\x66\x12\x0c\x12\x0a\x0a\x08\x00\x00\xc0\x3f\x00\x00\x00\xc0"
      "\x0a\x0d\x0a\x03\x62\xc3\xa9\x12\x06\x0a\x04\x0a\x02\xff\x80"sv;
  const Parser parser({variable_feature("i", Kind::kInt64), variable_feature("f", Kind::kFloat),
                       variable_feature("bé", Kind::kBytes)},
                      {});
  const std::vector records(100, kExample);
  const std::vector<ParsedFeature> parsed = parser.parse(records, nullptr);
  for (int64_t row = 0; row < std::ssize(records); ++row) {
    const auto holds = [&]<typename T>(size_t feature, const std::vector<T>& values) {
      return std::ranges::equal(parsed[feature].values.items<T>(row), values);
    };
    require(holds(0, std::vector<int64_t>{1, 300, -1}), "parsed integers");
    require(holds(1, std::vector{1.5F, -2.0F}), "parsed floats");
    require(holds(2, std::vector{"\xff\x80"sv}), "parsed bytes");
  }
  std::cout << "Parser: right\n";
}

}  // namespace
}  // namespace feedline

int main(int count, char** arguments) {
  using namespace feedline;
  require(count == 2 && std::string_view(arguments[1]) == crc32c_kernels().front().name,
          "the choice of a CRC32C kernel");
  for (const Crc32cKernel& kernel : crc32c_kernels()) check_crc32c(kernel);
  for (const VarintKernel& kernel : varint_kernels()) check_varints(kernel);
  check_scalars();
  check_image_lines();
  check_parser();
}
