// An input whose elements are datasets, which are started one after another. Once one of them has
// read hosted files, the downloads of the next begin before their turn.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "pipeline/holding_input.h"
#include "record/download.h"

namespace feedline {

class DatasetInput {
 public:
  // `at_once` of the datasets are read side by side.
  DatasetInput(const StageSetup& setup, const Position& saved, int64_t at_once)
      : input_(setup, saved), at_once_(at_once) {}

  HoldingInput& elements() { return input_; }

  // Whether there is another dataset.
  Status peek();
  // Starts that one. `dataset` must outlive the stage. If the element failed, its error is thrown.
  StagePtr start_next(Epochs* epochs, Column& dataset);
  // The same for an element that was recalled.
  StagePtr start(Ref element, const Position& position, Epochs* epochs, Column& dataset);

 private:
  void download_early();

  HoldingInput input_;
  int64_t at_once_;
  int64_t started_ = 0;
  bool is_hosted_ = false;
  // For the first elements in hand. Null for one that reads no hosted file.
  std::deque<std::shared_ptr<Download>> early_;
  std::optional<uint64_t> usual_size_;
};

// The hosted files among the "paths" of a source, with its "access" (see file_host.h), from
// that one on.
std::vector<Download::Wanted> hosted_files_in(const Attr& attrs, size_t first = 0);
// What a source's "parts" (see FileStage) ask for of that one of its paths.
FilePart part_in(const Attr& parts, size_t path);

// For a source that is being started: the download that was begun for it, or else a new one.
std::shared_ptr<Download> download_of(std::vector<Download::Wanted> files);

}  // namespace feedline
