#include "block_shuffle/layout.h"

#include <algorithm>
#include <numeric>

#include "record/file_host.h"

namespace feedline {
namespace {

// Examining a hosted file costs a request, which comes before the first element.
constexpr int64_t kFewFiles = 64;
constexpr int64_t kMostExamined = 512;  // If their sizes differ much.
constexpr int64_t kSampledFiles = 16;
constexpr int64_t kComparedFiles = 4;

// Smaller blocks mix better, and larger ones make for fewer requests.
constexpr int64_t kBlockBytes = int64_t{3} << 19;
// Every rank examines the files, so with small ones it takes longer blocks to keep requests long.
constexpr int64_t kBlockBytesOfSmallFiles = int64_t{4} << 20;
constexpr int64_t kSmallFile = int64_t{16} << 20;
constexpr int64_t kTinyFile = int64_t{1} << 20;
// Neighbouring blocks both read the record between them.
constexpr int64_t kRecordsPerBlock = 12;
constexpr int64_t kFewestBlocksPerWindow = 16;
// Of files that are not cut, a window opens at least and at most so many.
constexpr int64_t kFewestOpenFiles = 32;
constexpr int64_t kMostOpenFiles = 128;

// With fewer bytes than this for each lane, some lane's block might have no record.
constexpr int64_t kLeastBytesPerLane = int64_t{64} << 10;
// Up to this many bytes of local files are outlined, which takes a few hundredths of a second.
constexpr int64_t kMostOutlinedBytes = int64_t{128} << 20;

// The independent random choices of an epoch.
enum Choice : uint8_t { kStreamOrder, kStreamLanes, kStrataOrder, kLaneTurns, kWithinStratum };

template <typename T>
void shuffle_by(uint64_t key, std::vector<T>& items) {
  for (size_t at = 1; at < items.size(); ++at) {
    std::swap(items[at], items[draw_below(at + 1, key, at)]);
  }
}

int64_t rotated(Lane lane, uint64_t key, int64_t draw) {
  return (lane.index + static_cast<int64_t>(draw_below(lane.count, key, draw))) % lane.count;
}

}  // namespace

Layout::Layout(const Shards& shards, int64_t memory, uint64_t key, Lane lane,
               std::vector<Error>& errors)
    // One window is delivered while the next is read.
    : key_(key), lane_(lane), window_bytes_(std::max<int64_t>(memory / 2, lane.count)) {
  if (const Files sample = fair_sample(shards, errors); !sample.empty()) {
    cut_like(sample, shards.count());
  } else {
    errors.clear();  // They are met again.
    cut_all(examine_some(shards, shards.count(), errors), memory);
  }
}

Layout::Files Layout::fair_sample(const Shards& shards, std::vector<Error>& errors) const {
  const int64_t files = shards.count();
  const bool are_many = files > std::max(kFewFiles, 2 * lane_.count);
  // If the lanes can have equal numbers of equal files, a rank need not examine the others' files.
  const bool divide_evenly = lane_.count > 1 && files % lane_.count == 0 && files > kComparedFiles;
  if (!are_many && !divide_evenly) return {};
  Files sample = examine_some(shards, are_many ? kSampledFiles : kComparedFiles, errors);
  const auto [least, most] = std::ranges::minmax(sample, {}, &File::size);
  const int64_t spread = most.size - least.size;
  const bool is_fair =
      are_many ? files > kMostExamined || spread <= least.size / 2 ||
                     !std::ranges::all_of(sample, &File::can_cut)
               : spread <= least.size / 8 && least.size >= kTinyFile && most.size < kSmallFile;
  return is_fair ? sample : Files();
}

Layout::Files Layout::examine_some(const Shards& shards, int64_t count,
                                   std::vector<Error>& errors) {
  Files files(count);
  std::vector<std::optional<Error>> failures(count);
  overlap_waits(count, [&](size_t at) {
    File& file = files[at];
    file.number = scaled(shards.count(), static_cast<int64_t>(at), count);
    try {
      const Shard& shard = shards.examine(file.number);
      file = {file.number, shard.size(), shard.first_frame(), shards.can_cut(file.number)};
    } catch (const Error& error) {
      if (is_transient(error)) throw;
      failures[at] = error;
    }
  });
  for (std::optional<Error>& failure : failures) {
    if (failure) errors.push_back(std::move(*failure));
  }
  return files;
}

int64_t Layout::size_of(const Files& files) {
  return std::accumulate(files.begin(), files.end(), int64_t{0},
                         [](int64_t sum, const File& file) { return sum + file.size; });
}

int64_t Layout::block_size(const Files& files) const {
  int64_t frames = 0;
  for (const File& file : files) frames += std::min(file.first_frame, kSmallFile);
  const bool are_small = lane_.count > 1 && size_of(files) < kSmallFile * std::ssize(files);
  const int64_t wanted = std::max(are_small ? kBlockBytesOfSmallFiles : kBlockBytes,
                                  kRecordsPerBlock * frames / std::ssize(files));
  return std::max<int64_t>(std::min(wanted, window_bytes_ / kFewestBlocksPerWindow), 1);
}

void Layout::cut_all(Files files, int64_t memory) {
  std::erase_if(files, [](const File& file) { return file.can_cut && file.size == 0; });
  const int64_t total = size_of(files);
  if (lane_.count > 1 && total < std::min(kLeastBytesPerLane, memory / lane_.count) * lane_.count) {
    turns_ = {rotated(lane_, derive_key(key_, kLaneTurns), 0), lane_.count};
    window_bytes_ /= lane_.count;
    memory = std::max(memory / lane_.count, total);
    lane_ = {};
  }
  if (lane_.count == 1 && total <= memory && std::ranges::all_of(files, &File::can_cut)) {
    for (const File& file : files)
      streams_.push_back({Part::Kind::kStream, file.number, INT64_MAX});
    return;
  }
  Files streamed;
  for (const File& file : files) {
    if (file.can_cut) {
      cut_files_.push_back(file.number);
      file_starts_.push_back(file_starts_.back() + file.size);
    } else {
      streamed.push_back(file);
    }
  }
  const int64_t cut_bytes = file_starts_.back();
  if (!streamed.empty()) deal_streams(std::move(streamed), cut_bytes);
  if (cut_bytes == 0) return;
  outlined_ = cut_bytes <= kMostOutlinedBytes;
  const int64_t windows = divide_up(total, window_bytes_);
  const int64_t each = std::max<int64_t>(cut_bytes / windows / lane_.count / block_size(files), 1);
  deal_blocks(windows * each * lane_.count, each);
}

void Layout::cut_like(const Files& sample, int64_t files) {
  const int64_t usual_size = std::max<int64_t>(size_of(sample) / std::ssize(sample), 1);
  const bool are_cut = 2 * std::ranges::count(sample, true, &File::can_cut) > std::ssize(sample);
  blocks_per_file_ = are_cut ? std::max<int64_t>(usual_size / block_size(sample), 1) : 1;
  // With some room to spare, since a block that is a little too large takes a second window.
  int64_t per_window = window_bytes_ / divide_up(usual_size + usual_size / 8, blocks_per_file_);
  if (blocks_per_file_ == 1) per_window = std::clamp(per_window, kFewestOpenFiles, kMostOpenFiles);
  per_window = std::min(per_window, files * blocks_per_file_);
  const int64_t each = std::max<int64_t>(per_window / lane_.count, 1);
  block_bytes_ = std::max<int64_t>(window_bytes_ / lane_.count / each, 1);
  outlined_ = usual_size <= kMostOutlinedBytes / files;
  deal_blocks(files * blocks_per_file_, each);
}

// All of a lane's streams are read side by side, at speeds that make them end together.
void Layout::deal_streams(Files files, int64_t cut_bytes) {
  shuffle_by(derive_key(key_, kStreamOrder), files);
  const int64_t place = rotated(lane_, derive_key(key_, kStreamLanes), 0);
  // Sizes are rounded, so that the deal of nearly equal files is left to chance.
  const int64_t grain = std::max<int64_t>(size_of(files) / std::ssize(files) / 4, 1);
  const auto weight = [grain](const File& file) { return (file.size + grain / 2) / grain + 1; };
  std::ranges::stable_sort(files, std::greater(), weight);
  std::vector<int64_t> sizes;
  if (std::ssize(files) >= lane_.count) {
    std::vector<int64_t> loads(lane_.count);
    for (const File& file : files) {
      const auto lightest = std::ranges::min_element(loads);
      *lightest += weight(file);
      if (lightest - loads.begin() != place) continue;
      streams_.push_back({Part::Kind::kStream, file.number});
      sizes.push_back(file.size + 1);
    }
  } else {
    std::vector<int64_t> sharers(files.size());
    size_t own = 0;
    int64_t turn = 0;
    for (int64_t lane = 0; lane < lane_.count; ++lane) {
      size_t most = 0;  // The file that has the most bytes for each of its lanes.
      for (size_t at = 1; at < files.size(); ++at) {
        if (weight(files[at]) * sharers[most] > weight(files[most]) * sharers[at]) most = at;
      }
      if (lane == place) std::tie(own, turn) = std::pair(most, sharers[most]);
      ++sharers[most];
    }
    streams_.push_back({Part::Kind::kStream, files[own].number, 0, {turn, sharers[own]}});
    sizes.push_back(files[own].size / sharers[own] + 1);
  }
  const int64_t share = std::accumulate(sizes.begin(), sizes.end(), cut_bytes / lane_.count);
  for (size_t at = 0; at < sizes.size(); ++at) {
    streams_[at].bytes_per_window = scaled(window_bytes_ / lane_.count, sizes[at], share);
  }
}

void Layout::deal_blocks(int64_t total, int64_t per_window) {
  total_ = total;
  const int64_t rounds = total / lane_.count;
  dealt_ = rounds + (turn_of(rounds) < total ? 1 : 0);
  windows_ = std::max<int64_t>(divide_up(dealt_, per_window), 1);

  const int64_t strata = divide_up(total, divide_up(total, per_window * lane_.count));
  std::vector<int64_t> order(strata);
  std::iota(order.begin(), order.end(), 0);
  shuffle_by(derive_key(key_, kStrataOrder), order);
  strata_.resize(strata);
  for (int64_t first = 0; const int64_t turn : order) {
    strata_[turn] = {first, total / strata + (turn < total % strata ? 1 : 0)};
    first += strata_[turn].size;
  }
}

int64_t Layout::turn_of(int64_t number) const {
  return number * lane_.count + rotated(lane_, derive_key(key_, kLaneTurns), number);
}

// A step that shares no factor with a stratum's size visits each of its blocks once.
int64_t Layout::block_in(int64_t turn) const {
  const auto [first, size] = strata_[turn % std::ssize(strata_)];
  const uint64_t key = derive_key(derive_key(key_, kWithinStratum), first);
  int64_t step = 0;
  for (uint64_t draw = 1; std::gcd(step, size) != 1; ++draw) {
    step = static_cast<int64_t>(draw_below(size, key, draw));
  }
  __extension__ using Wide = __int128;
  const Wide steps = Wide{turn / std::ssize(strata_)} * step + draw_below(size, key, 0);
  return first + static_cast<int64_t>(steps % size);
}

std::vector<Part> Layout::block(int64_t number) const {
  if (number < std::ssize(streams_)) return {streams_[number]};
  const int64_t block = block_in(turn_of(number - std::ssize(streams_)));
  if (blocks_per_file_ == 1) return {{Part::Kind::kStream, block, block_bytes_}};
  if (blocks_per_file_ > 1) {
    const Cuts cuts{.count = blocks_per_file_};
    return {{Part::Kind::kFraction, block / cuts.count, block_bytes_, Lane{}, cuts,
             block % cuts.count, outlined_}};
  }
  std::vector<Part> parts;
  for (size_t at = 0; at < cut_files_.size(); ++at) {
    const int64_t start = file_starts_[at];
    const Cuts cuts{file_starts_.back(), total_, start, file_starts_[at + 1] - start};
    if (cuts.border(block) == cuts.border(block + 1)) continue;
    parts.push_back({Part::Kind::kRange, cut_files_[at], 0, Lane{}, cuts, block, outlined_});
  }
  return parts;
}

int64_t Layout::room(int64_t window, int64_t unfinished) const {
  const int64_t place = window % windows_;
  const int64_t even = scaled(dealt_, place + 1, windows_) - scaled(dealt_, place, windows_);
  if (blocks_per_file_ > 0) return std::max<int64_t>(even - unfinished, 0);
  return even + (window == 0 ? std::ssize(streams_) : 0);
}

}  // namespace feedline
