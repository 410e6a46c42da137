// Elements, as the pipeline moves them: blocks hold the values, and references give the order.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/random.h"
#include "tensor/column.h"

namespace feedline {

// The record that an element came from.
struct Origin {
  const std::string* path;  // From intern_path; null if there is no such record.
  int64_t record;
  int64_t offset;
};

// A copy of `path` that lasts as long as the process.
const std::string* intern_path(const std::string& path);

// Origins are kept as int64 columns whose last axis is one Origin, so they are batched like values.
inline constexpr int64_t kOriginWords = sizeof(Origin) / sizeof(int64_t);

// How much of the next function has been done on an element already (see EarlyMap).
enum class Applied : uint8_t { kNot, kHalf, kWhole };

struct Block {
  // Says in `error` which record the element at `row` came from, unless it says so already.
  void locate(int64_t row, Error& error) const;

  int64_t rows = 0;
  Columns columns;
  Column origins;  // Has no rows if the elements come from no file.
  // A failed element is a block of one row with this in place of columns.
  std::shared_ptr<const Error> error;
  Applied applied = Applied::kNot;
  // If `detach` made it: the sum of its `element_bytes`.
  size_t detached_bytes = 0;
};

// One element: a row of a block, which it keeps alive and unchanged, and the element's random key.
// References to one block may be used and dropped on different threads.
class Ref {
 public:
  Ref() = default;
  Ref(Ref&& other) noexcept
      : shared_(std::exchange(other.shared_, nullptr)), row_(other.row_), key_(other.key_) {}
  Ref& operator=(Ref&& other) noexcept {
    std::swap(shared_, other.shared_);
    row_ = other.row_;
    key_ = other.key_;
    return *this;
  }
  ~Ref() {
    if (shared_ != nullptr) release(shared_, 1);
  }

  // Appends a reference to each row of `block`, with the key `key_of(row)`.
  template <typename KeyOf>
  static void append_all(Block block, std::vector<Ref>& run, const KeyOf& key_of) {
    const int64_t rows = block.rows;
    if (rows == 0) return;
    run.resize(run.size() + rows);
    auto* shared = new Shared(std::move(block), rows);
    Ref* const added = &run[run.size() - rows];
    for (int64_t row = 0; row < rows; ++row) {
      added[row].shared_ = shared;
      added[row].row_ = row;
      added[row].key_ = key_of(row);
    }
  }
  // The reference to a block of one row.
  static Ref to(Block block, Key key) { return {new Shared(std::move(block), 1), 0, key}; }
  // An element with these values, a row each.
  static Ref of(Columns columns, Key key, Column origins = {}) {
    return to({1, std::move(columns), std::move(origins), nullptr}, key);
  }
  static Ref failure(Error error, Key key);

  // Another reference into the same block.
  Ref share(int64_t row, Key key) const {
    shared_->references.fetch_add(1, std::memory_order_relaxed);
    return {shared_, row, key};
  }
  Ref share() const { return share(row_, key_); }

  const Block& block() const { return shared_->block; }
  int64_t row() const { return row_; }
  Key key() const { return key_; }
  void set_key(Key key) { key_ = key; }
  void set_call(uint64_t call) { key_.call = call; }
  bool failed() const { return block().error != nullptr; }
  int64_t references() const { return shared_->references.load(std::memory_order_acquire); }
  // Adds all the memory that the reference keeps alive.
  void add_to(Footprint& footprint) const { footprint.add(*shared_); }

  // The element's values, a row each. Throws the element's error if it failed. They can be sole
  // owners afterwards, since the reference is used up.
  Columns take() &&;

  // Empties `run`, with one atomic operation for each block rather than for each element.
  static void release_all(std::vector<Ref>& run);

 private:
  struct Shared final : Memory {
    Shared(Block all, int64_t count) : block(std::move(all)), references(count) {}

    size_t own_bytes() const override;
    void add_parts_to(Footprint& footprint) const override;

    Block block;
    std::atomic<int64_t> references;
  };

  Ref(Shared* shared, int64_t row, Key key) : shared_(shared), row_(row), key_(key) {}
  static void release(Shared* shared, int64_t count);

  Shared* shared_ = nullptr;
  int64_t row_ = 0;
  Key key_;
};

// Elements in order.
using Run = std::vector<Ref>;

}  // namespace feedline
