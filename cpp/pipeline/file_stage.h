// The base of sources that read a list of files, one after another.
#pragma once

#include <cstdint>
#include <string>

#include "pipeline/plan.h"
#include "pipeline/read_ahead.h"
#include "record/download.h"

namespace feedline {

// Takes "paths" (a string tensor), "counter" and perhaps "access" (see file_host.h). After an
// error it goes on with the next file, unless it survives damage or the error is transient.
//
// With "parts", the paths are a share of a longer list, whose random keys the elements keep. Each
// then has a dict: its "file" number in that list and, unless it is whole, the fields of a
// FilePart.
class FileStage : public Stage {
 public:
  explicit FileStage(const StageSetup& setup);

 protected:
  // A block of strings that `owner` keeps alive, whose origins are left to be filled in.
  static Block block_of(std::span<const std::string_view> strings, Owner owner);

  // `path` lasts as long as the process, as an Origin needs. `download` is null for a local file.
  virtual void open(const std::string& path, std::shared_ptr<Download> download) = 0;
  // The next elements of the open file, as many as is convenient; no rows at its end.
  virtual Block read() = 0;
  // Whether `read` may be called again after it has thrown an error that is blamed on the data.
  virtual bool survives_damage() const { return false; }
  // Which part of the open file to read.
  const FilePart& part() const { return part_; }

 private:
  Status fill(Run& out, int64_t want) final;
  void open_next_file();
  Block read_open_file();

  Column paths_;
  Attr parts_;
  std::shared_ptr<Download> download_;  // Of the hosted files among them.
  const std::string* open_path_ = nullptr;
  uint64_t epoch_key_;
  int64_t next_path_ = 0;
  int64_t file_number_ = 0;
  FilePart part_;
  int64_t position_ = 0;
  bool is_open_ = false;
  RunQueue ready_;
};

// Starts a FileStage that reads ahead on the pool, so that interleaved files are read at once.
template <typename T>
StagePtr make_file_stage(const StageSetup& setup) {
  const auto start = [&setup](const Scope& scope) {
    return make_stage<T>({setup.attrs, setup.inputs, scope});
  };
  return std::make_unique<ReadAhead>(setup.scope, start, ReadAheadOptions{.grouping = kWholeRuns});
}

}  // namespace feedline
