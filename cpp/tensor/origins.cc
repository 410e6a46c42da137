#include "tensor/origins.h"

#include <array>
#include <span>

#include "record/mapping.h"
#include "tensor/rows.h"

namespace feedline {

const std::string* intern_path(const std::string& path) { return name_file_version(path); }

std::optional<Error> changed_origin(const Column& origins, int64_t row) {
  if (origins.rows() == 0) return std::nullopt;
  const std::span members(origins.data<Origin>(row), origins.size(row) / kOriginWords);
  if (members.size() > 1 && !any_may_have_changed(members.size())) return std::nullopt;
  std::array<const std::string*, 31> checked{};
  for (const Origin& origin : members) {
    const std::string*& slot = checked[reinterpret_cast<uintptr_t>(origin.path) % checked.size()];
    if (origin.path == nullptr || std::exchange(slot, origin.path) == origin.path) continue;
    if (!has_changed(origin.path)) continue;
    Error error = changed_file_error(*origin.path);
    error.place = {*origin.path, origin.record, origin.offset};
    return error;
  }
  return std::nullopt;
}

bool may_have_changed(const Column& origins) {
  return origins.rows() > 0 && any_may_have_changed(origins.rows());
}

void check_origins(const Column& origins) {
  if (origins.rows() > 1 && !may_have_changed(origins)) return;
  for (int64_t row = 0; row < origins.rows(); ++row) {
    if (std::optional<Error> error = changed_origin(origins, row)) throw std::move(*error);
  }
}

void drop_origins(Columns& columns, const Column& origins) {
  for (Column& column : columns) {
    if (column.dtype() == DType::kString) column = deep_copy(column);
  }
  check_origins(origins);
}

void protect_reads() { BusGuard::renew(); }

}  // namespace feedline
