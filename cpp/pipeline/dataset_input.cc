#include "pipeline/dataset_input.h"

#include <algorithm>

namespace feedline {
namespace {

constexpr int64_t kDatasetsInHand = 1024;

// Reaches a source past the stages between, which are started on the same thread.
class Handover : NotCopyable {
 public:
  explicit Handover(std::shared_ptr<Download> begun)
      : offered(std::move(begun)), outer_(std::exchange(current, this)) {}
  ~Handover() { current = outer_; }

  static inline thread_local Handover* current = nullptr;
  std::shared_ptr<Download> offered;
  bool was_asked = false;

 private:
  Handover* outer_;
};

Origin sole_origin(const Ref& element) {
  const Column& origins = element.block().origins;
  if (origins.rows() == 0 || origins.size(element.row()) != kOriginWords) return {};
  return *origins.data<Origin>(element.row());
}

std::shared_ptr<Download> download_for(const Ref& element) {
  if (element.failed()) return nullptr;
  const DatasetValue* dataset = dataset_in(element.block().columns.at(0), element.row());
  const Attr source = dataset == nullptr ? Attr() : dataset->source_attrs();
  if (source.is_none() || source["paths"].is_none()) return nullptr;
  std::vector<Download::Wanted> files = hosted_files_in(source);
  return files.empty() ? nullptr : std::make_shared<Download>(std::move(files));
}

}  // namespace

Status DatasetInput::peek() {
  // Elements are made before they are needed only so that their files can be requested early.
  return input_.peek(is_hosted_ ? kDatasetsInHand : 1);
}

StagePtr DatasetInput::start_next(Epochs* epochs, Column& dataset) {
  StagePtr stage = start(input_.take(), {}, epochs, dataset);
  if (is_hosted_) download_early();
  return stage;
}

StagePtr DatasetInput::start(Ref element, const Position& position, Epochs* epochs,
                             Column& dataset) {
  Handover handover(early_.empty() ? nullptr : early_.front());
  if (!early_.empty()) early_.pop_front();
  Scope scope = Scope::within(element.key(), epochs);
  scope.origin = sole_origin(element);
  dataset = std::move(element).take().at(0);
  StagePtr stage = start_value(dataset, scope, position);
  ++started_;
  is_hosted_ = is_hosted_ || handover.was_asked;
  return stage;
}

void DatasetInput::download_early() {
  // Until a dataset has been read to its end, only a look at the first elements may be wanted.
  const bool is_steady = started_ > at_once_;
  const std::span<Ref> elements = input_.in_hand();
  const size_t count = std::min<size_t>({elements.size(), Download::files_ahead(),
                                         is_steady ? SIZE_MAX : size_t{1} + at_once_ - started_});
  const uint64_t window = Download::largest_window();
  const uint64_t share = window / at_once_;
  uint64_t distance = 0;
  // Beyond the window only the first range is asked for, which tells a file's size in time.
  for (size_t at = 0; at < count && distance < 2 * window; ++at) {
    if (at == early_.size()) early_.push_back(download_for(elements[at]));
    if (!early_[at]) continue;
    const uint64_t most = distance < window ? share : 0;
    distance += std::min(early_[at]->begin_early(most, usual_size_, is_steady), share);
  }
}

FilePart part_in(const Attr& parts, size_t path) {
  if (parts.is_none()) return {};
  const Attr& part = parts.list().at(path);
  if (part["end"].is_none()) return {};
  return {part["first_record"].integer(), part["start"].integer(), part["end"].integer()};
}

std::vector<Download::Wanted> hosted_files_in(const Attr& attrs, size_t first) {
  if (attrs["paths"].tensor().dtype() != DType::kString) return {};
  const auto paths = attrs["paths"].tensor().items<std::string_view>();
  const std::string access = attrs["access"].is_none() ? "" : attrs["access"].text();
  std::vector<Download::Wanted> files;
  for (size_t at = first; at < paths.size(); ++at) {
    if (!is_hosted(paths[at])) continue;
    files.push_back({std::string(paths[at]), access, part_in(attrs["parts"], at),
                     attrs["has_checksums"].flag()});
  }
  return files;
}

std::shared_ptr<Download> download_of(std::vector<Download::Wanted> files) {
  if (files.empty()) return nullptr;
  if (Handover* handover = Handover::current) {
    handover->was_asked = true;
    if (handover->offered && handover->offered->wanted() == files)
      return std::move(handover->offered);
  }
  return std::make_shared<Download>(std::move(files));
}

}  // namespace feedline
