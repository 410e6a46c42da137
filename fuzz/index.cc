// Cached and text indexes: their readers on any bytes, and a file read through a damaged one.
#include <algorithm>
#include <iterator>

#include "fuzzing.h"
#include "record/indexed_file.h"

namespace feedline::fuzz {
namespace {

// Enough for an index that is mapped, not held.
constexpr int64_t kRecords = 200;

std::string payload_of(int64_t record) {
  return std::string(record % 7, 'x') + std::to_string(record);
}

struct SoundFiles {
  SoundFiles() {
    std::string records;
    for (int64_t record = 0; record < kRecords; ++record) {
      const std::string frame = framed(payload_of(record));
      text += join_text(records.size(), " ", frame.size(), "\n");
      records += frame;
    }
    write_file(file.path, records);
    std::atomic<uint64_t> progress = 0;
    scan_for_index(file, progress);
    std::ifstream stream(file.cached_at, std::ios::binary);
    cached.assign(std::istreambuf_iterator<char>(stream), {});
  }

  IndexedPath file{.path = "records", .cached_at = "index"};
  std::string cached;
  std::string text;
};

void check_readers(std::string_view bytes, uint64_t record) {
  if (const auto bounds = read_text_index(bytes)) {
    require(std::is_sorted(bounds->begin(), bounds->end()), "a text index's offsets ascend");
  }
  const IndexHeader header = read_index_header(bytes).value_or(IndexHeader{.file_size = 1 << 20});
  if (const auto range = read_entries(header, record, bytes.substr(0, 2 * kIndexEntrySize))) {
    require(range->offset + range->size <= header.file_size, "a frame lies within its file");
  }
}

void check(FuzzedDataProvider input) {
  static const SoundFiles sound;
  const int mode = input.ConsumeIntegralInRange(0, 2);
  if (mode == 0) {
    const auto record = input.ConsumeIntegral<uint8_t>();
    check_readers(ExactBytes(input.ConsumeRemainingBytesAsString()).view(), record);
    return;
  }
  std::string bytes = mode == 1 ? sound.cached : sound.text;
  damage(bytes, input);
  unlink(mode == 1 ? "records.idx" : "index");
  write_file(mode == 1 ? "index" : "records.idx", bytes);

  std::atomic<uint64_t> progress = 0;
  const std::optional<FileIndex> found = find_index(sound.file);
  const IndexedFile file(sound.file, found ? *found : build_index(sound.file, progress));
  require(file.header().records == kRecords, "the count is right");
  std::vector<RecordRequest> requests(kRecords);
  std::vector<RecordRequest*> pointers;
  for (RecordRequest& request : requests) {
    request.record = std::ssize(pointers);
    pointers.push_back(&request);
  }
  Arena arena;
  file.read(pointers, arena);
  for (const RecordRequest& request : requests) {
    require(!request.error && unseal(request.sealed) == payload_of(request.record),
            "a damaged index costs no record, and gives no wrong one");
  }
}

}  // namespace
}  // namespace feedline::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  feedline::fuzz::check({data, size});
  return 0;
}
