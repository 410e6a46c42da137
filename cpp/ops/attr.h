// The settings of an operation or a stage, as Python describes them: numbers, text, tensors, lists,
// dictionaries and objects. Immutable. Asking for the wrong type throws.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tensor/column.h"

namespace feedline {

class Attr {
 public:
  using List = std::vector<Attr>;
  using Dict = std::vector<std::pair<std::string, Attr>>;
  // Stands for a tensor that is given when a plan is bound.
  struct Parameter {
    size_t index;
  };
  using Value = std::variant<std::monostate, int64_t, double, std::string, Column, Parameter,
                             std::shared_ptr<const Object>, List, Dict>;

  Attr() = default;
  explicit Attr(Value value) : value_(std::move(value)) {}

  bool is_none() const { return value_.index() == 0; }
  // A key that is absent gives none.
  const Attr& operator[](std::string_view key) const;

  // These four also accept a tensor of one item.
  int64_t integer() const;
  bool flag() const { return !is_none() && integer() != 0; }
  double real() const;
  std::string text() const;

  const List& list() const { return get<List>("a list"); }
  // From a list or an integer tensor.
  std::vector<int64_t> integers() const;
  Shape shape() const { return Shape(integers()); }
  DType dtype() const { return dtype_named(text()); }
  const Column& tensor() const { return get<Column>("a tensor"); }
  std::optional<Column> optional_tensor() const;
  Columns tensors() const;

  template <typename T>
  std::shared_ptr<const T> object() const {
    auto found =
        std::dynamic_pointer_cast<const T>(get<std::shared_ptr<const Object>>("an object"));
    if (!found) refuse("another class of object");
    return found;
  }
  // Visits the objects at any depth.
  void for_each_object(const std::function<void(const Object&)>& visit) const;

  // A copy with `arguments` in place of the parameters.
  Attr bound(const Columns& arguments) const;

 private:
  template <typename T>
  const T& get(const char* expected) const {
    const T* value = std::get_if<T>(&value_);
    if (value == nullptr) refuse(expected);
    return *value;
  }
  [[noreturn]] static void refuse(const char* expected);

  Value value_;
};

// A function of the host language. It takes and returns one row.
struct Callback : Object {
  virtual Columns call(const Columns& arguments, uint64_t key) const = 0;
};

}  // namespace feedline
