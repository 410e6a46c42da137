#include "pipeline/lookup.h"

#include <cstddef>

#include "base/random.h"
#include "tensor/origins.h"

namespace feedline {
namespace {

Fetch make_fetch(const Attr& attrs) {
  return find_in_registry<Fetch (*)(const Attr&)>(attrs["kind"].text(), "lookup")(attrs);
}

struct DescribedLookup final : Lookup {
  explicit DescribedLookup(const Attr& attrs) : function(make_fetch(attrs)) {}
  Run fetch(Wanted wanted) const override { return function(std::move(wanted)); }

  Fetch function;
};

const LookupRegistration kRecordLookup("records", [](const Attr& attrs) -> Fetch {
  return std::bind_front(&RecordLookup::fetch, attrs["table"].object<RecordLookup>());
});

}  // namespace

std::shared_ptr<const Lookup> make_lookup(const Attr& attrs) {
  return std::make_shared<DescribedLookup>(attrs);
}

std::vector<Fetch> input_lookups(const Attr& attrs) {
  std::vector<Fetch> inputs;
  for (const Attr& input : attrs["inputs"].list()) inputs.push_back(make_fetch(input));
  return inputs;
}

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
