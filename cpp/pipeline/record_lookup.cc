// Indexed records as elements.
#include <cstddef>

#include "base/random.h"
#include "pipeline/lookup.h"
#include "tensor/origins.h"

namespace feedline {
namespace {

const LookupRegistration kRecordLookup("records", [](const Attr& attrs) -> Fetch {
  return std::bind_front(&RecordLookup::fetch, attrs["table"].object<RecordLookup>());
});

}  // namespace

void RecordLookup::add(IndexedPath file, FileIndex index) {
  paths_.push_back(intern_path(file.path));
  table_->add(std::move(file), std::move(index));
}

Run RecordLookup::fetch(Wanted wanted) const {
  RecordTable::Found found = table_->read(wanted.positions);
  Block block;
  block.rows = std::ssize(found.records);
  block.origins = Column::allocate(DType::kInt64, block.rows, {kOriginWords});
  Column& records = block.columns.emplace_back(Column::allocate(DType::kString, block.rows, {}));
  records.set_referents(own_all({own_lasting(table_), std::move(found.copies)}));
  auto* origins = block.origins.mutable_data<Origin>();
  auto* sealed = records.mutable_data<std::string_view>();
  for (size_t row = 0; row < found.records.size(); ++row) {
    const RecordRequest& record = found.records[row];
    origins[row] = {paths_[found.files[row]], record.record, record.offset};
    sealed[row] = record.sealed;
  }

  const Column places = block.origins;
  Run run;
  Ref::append_all(std::move(block), run, [&](int64_t row) {
    const uint64_t file_key = derive_key(wanted.epoch_keys[row], found.files[row] + 1);
    return derive_key(file_key, found.records[row].record);
  });
  for (size_t row = 0; row < run.size(); ++row) {
    const auto& error = found.records[row].error;
    if (!error) continue;
    run[row] = Ref::failure(changed_origin(places, row).value_or(*error), run[row].key());
  }
  return run;
}

}  // namespace feedline
