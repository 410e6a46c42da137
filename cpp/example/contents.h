// Takes an Example or a SequenceExample apart, without a spec. For one thread.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "example/value_list.h"

namespace feedline {

// Its views last until the next `read`, and no longer than the record.
class Contents {
 public:
  struct Values {
    template <typename T>
    std::span<const T> items() const {
      return {reinterpret_cast<const T*>(decoded), static_cast<size_t>(count)};
    }

    ValueList list;
    int64_t count;
    const char* decoded;  // Null before `decode`.
  };

  struct Entry {
    bool is_list;
    std::string_view key;
    std::string_view message;
    std::span<const Values> steps;  // An ordinary feature has one.
  };

  // Throws for a record that is neither kind of message.
  void read(std::string_view record);
  // Throws if a list is malformed in a way that counting does not show.
  void decode();

  // The features, and then the feature lists, each in the order of their keys.
  std::span<const Entry> entries() const { return entries_; }

 private:
  void find_entries(std::string_view record);
  void add_step(std::string_view feature);

  std::vector<Entry> entries_;
  std::vector<Values> steps_;
  std::vector<size_t> step_ends_;
  std::vector<char> decoded_;
  Arena arena_;
};

}  // namespace feedline
