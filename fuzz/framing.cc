// The record reader, on any bytes and on well-made files with damage, plain and compressed.
#include <zlib.h>
#include <zstd.h>

#include "fuzzing.h"
#include "record/record_reader.h"

namespace feedline::fuzz {
namespace {

std::string compressed(std::string_view plain, Compression compression) {
  if (compression == Compression::kNone) return std::string(plain);
  std::string packed(2 * plain.size() + 128, '\0');
  if (compression == Compression::kZstd) {
    packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1));
    return packed;
  }
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, compression == Compression::kGzip ? 25 : 9, 1, 0);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(plain.data()));
  stream.avail_in = plain.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "the test's own deflate finishes");
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

struct Reading {
  std::vector<std::string> payloads;
  std::vector<int64_t> offsets;
  int errors = 0;
};

Reading read_all(std::string_view file, size_t most) {
  Reading reading;
  RecordReader reader(write_file("records", file), Compression::kNone);
  // A reader that fails to advance is reported as a timeout.
  while (true) {
    try {
      const SealedRecords found = reader.read(most);
      if (found.records.empty()) return reading;
      int64_t offset = found.first_offset;
      for (const std::string_view sealed : found.records) {
        reading.payloads.emplace_back(unseal(sealed));
        reading.offsets.push_back(offset);
        offset += static_cast<int64_t>(kHeaderSize + sealed.size());
      }
    } catch (const Error& error) {
      require(!error.message.empty(), "an error has a message");
      ++reading.errors;
    }
  }
}

void check(FuzzedDataProvider input) {
  const auto most = input.ConsumeIntegralInRange<size_t>(1, 8);
  if (input.ConsumeBool()) {
    read_all(input.ConsumeRemainingBytesAsString(), most);
    return;
  }
  std::vector<std::string> payloads(input.ConsumeIntegralInRange(0, 8));
  std::string plain;
  for (std::string& payload : payloads)
    plain += framed(payload = input.ConsumeRandomLengthString());
  bool damaged = damage(plain, input);
  const auto compression = static_cast<Compression>(input.ConsumeIntegralInRange(0, 3));
  std::string file = compressed(plain, compression);
  const bool altered = compression != Compression::kNone && damage(file, input);
  damaged = damaged || altered;

  const Reading reading = read_all(file, most);
  require(damaged || (reading.payloads == payloads && reading.errors == 0), "a sound file is read");
  const bool offsets_known = !altered && compression_of(plain) == Compression::kNone;
  size_t end = 0;
  for (size_t index = 0; offsets_known && index < reading.payloads.size(); ++index) {
    const std::string frame = framed(reading.payloads[index]);
    const auto offset = static_cast<size_t>(reading.offsets[index]);
    require(offset >= end, "records come once, in order");
    require(plain.compare(offset, frame.size(), frame) == 0, "a record is the frame at its offset");
    end = offset + frame.size();
  }
}

}  // namespace
}  // namespace feedline::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  feedline::fuzz::check({data, size});
  return 0;
}
