#include "ops/attr.h"

namespace feedline {

void Attr::refuse(const char* expected) {
  invalid("A setting has the wrong type: expected ", expected, ".");
}

const Attr& Attr::operator[](std::string_view key) const {
  for (const auto& [name, value] : get<Dict>("a dictionary")) {
    if (name == key) return value;
  }
  static const Attr* const none = new Attr();
  return *none;
}

int64_t Attr::integer() const {
  if (const auto* column = std::get_if<Column>(&value_)) return column->integer();
  return get<int64_t>("an integer");
}

double Attr::real() const {
  if (const auto* number = std::get_if<double>(&value_)) return *number;
  if (const auto* column = std::get_if<Column>(&value_); column != nullptr && column->size() == 1) {
    if (column->dtype() == DType::kFloat32) return *column->data<float>();
    if (column->dtype() == DType::kFloat64) return *column->data<double>();
  }
  return static_cast<double>(integer());
}

std::string Attr::text() const {
  const auto* column = std::get_if<Column>(&value_);
  if (column != nullptr && column->dtype() == DType::kString && column->size() == 1) {
    return std::string(*column->data<std::string_view>());
  }
  return get<std::string>("one string");
}

std::vector<int64_t> Attr::integers() const {
  if (const auto* column = std::get_if<Column>(&value_)) return column->integers();
  std::vector<int64_t> numbers;
  for (const Attr& item : list()) numbers.push_back(item.integer());
  return numbers;
}

std::optional<Column> Attr::optional_tensor() const {
  return is_none() ? std::nullopt : std::optional(tensor());
}

Columns Attr::tensors() const {
  Columns columns;
  for (const Attr& item : list()) columns.push_back(item.tensor());
  return columns;
}

void Attr::for_each_object(const std::function<void(const Object&)>& visit) const {
  if (const auto* held = std::get_if<std::shared_ptr<const Object>>(&value_)) visit(**held);
  if (const auto* items = std::get_if<List>(&value_)) {
    for (const Attr& item : *items) item.for_each_object(visit);
  }
  if (const auto* entries = std::get_if<Dict>(&value_)) {
    for (const auto& entry : *entries) entry.second.for_each_object(visit);
  }
}

Attr Attr::bound(const Columns& arguments) const {
  if (const auto* parameter = std::get_if<Parameter>(&value_)) {
    return Attr(arguments.at(parameter->index));
  }
  if (const auto* items = std::get_if<List>(&value_)) {
    List result;
    for (const Attr& item : *items) result.push_back(item.bound(arguments));
    return Attr(std::move(result));
  }
  if (const auto* entries = std::get_if<Dict>(&value_)) {
    Dict result;
    for (const auto& [name, value] : *entries) result.emplace_back(name, value.bound(arguments));
    return Attr(std::move(result));
  }
  return *this;
}

}  // namespace feedline
