// What the records of a file hold, in more detail than a Survey. For one thread.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "audit/scan.h"
#include "example/survey.h"
#include "image/format.h"
#include "image/region.h"

namespace feedline {

// Empty while `least` is above `most`.
template <typename T>
struct Bounds {
  void add(T value) {
    least = value < least ? value : least;
    most = value > most ? value : most;
  }

  using Limits = std::numeric_limits<T>;
  T least = Limits::has_infinity ? Limits::infinity() : Limits::max();
  T most = Limits::has_infinity ? -Limits::infinity() : Limits::min();
};

// The records of which something is true.
struct Sightings {
  void add(const Spot& spot) {
    if (records++ == 0) first = spot;
  }

  int64_t records = 0;
  Spot first{};
};

struct FeatureProfile {
  void add(const Contents::Entry& entry, const Spot& spot);

  FeatureTally tally;
  std::array<Sightings, 4> kinds;  // By Kind.
  Bounds<int64_t> steps;
  Bounds<int64_t> integers;
  Bounds<float> floats;
  int64_t nans = 0;
  Bounds<int64_t> string_sizes;
  std::map<image::Format, int64_t> formats;  // Of the strings that are not empty.
  Bounds<int64_t> heights;
  Bounds<int64_t> widths;

 private:
  void add_string(std::string_view bytes);
};

// What the first bytes of a string tell.
struct ImageHeader {
  explicit ImageHeader(std::string_view bytes);

  image::Format format;
  std::optional<image::Extent> extent;  // Of a JPEG or PNG image whose header is sound.
};

// Reads and decodes. False if the record is neither an Example nor a SequenceExample.
bool take_apart(std::string_view record, Contents& contents);

class Profile {
 public:
  using Features = std::map<std::string, FeatureProfile, std::less<>>;
  // Keys may be data themselves, and then there is no end to them.
  static constexpr size_t kMostKeys = 50'000;

  void add(const ScannedRecords& block);

  int64_t records = 0;
  Bounds<int64_t> record_sizes;
  int64_t record_bytes = 0;
  Sightings examples;       // With at least one feature or feature list.
  Sightings others;         // That are neither an Example nor a SequenceExample.
  std::string first_other;  // Its start, if it is long.
  Features features;
  Features feature_lists;
  bool lacks_keys = false;  // There were more than kMostKeys.

 private:
  void add_entries(bool is_list, const Spot& spot);

  Contents contents_;
};

}  // namespace feedline
