// The one exception type of the core. The bindings turn each code into its Python class.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace feedline {

// The numbers are TensorFlow's status codes.
enum class Code : uint8_t {
  kCancelled = 1,
  kUnknown = 2,
  kInvalidArgument = 3,
  kNotFound = 5,
  kAlreadyExists = 6,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kOutOfRange = 11,
  kUnimplemented = 12,
  kInternal = 13,
  kUnavailable = 14,  // A fault that may go away: the read can be tried again.
  kDataLoss = 15,
};

// Where a record lies. Unknown parts are empty or negative.
struct Place {
  std::string path;
  int64_t record = -1;
  int64_t offset = -1;  // Of the record's first byte, in the inflated stream if compressed.
};

// What an error is the fault of. Only what is blamed on the data may be skipped.
enum class Blame : uint8_t {
  kUnstated,  // When a kernel refuses its inputs with this, they get the blame.
  kData,
  kOther,  // The machine, a setting, or the user's code.
};

struct Error : std::exception {
  Error(Code error_code, std::string text) : code(error_code), message(std::move(text)) {}
  const char* what() const noexcept override { return message.c_str(); }

  Code code;
  Blame blame = Blame::kUnstated;
  std::string message;
  Place place;
  // Which item of a vector an operation failed on. In a batch, this finds the record.
  int64_t item = -1;
  // An exception of the host language, to be raised as it is. Only the bindings look inside.
  std::shared_ptr<void> foreign;
};

// Joins text, numbers and anything with a `to_string` overload.
template <typename... Parts>
std::string join_text(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<typename Part>(const Part& part) {
    using std::to_string;
    if constexpr (std::is_convertible_v<const Part&, std::string_view>) {
      text += part;
    } else {
      text += to_string(part);
    }
  };
  (append(parts), ...);
  return text;
}

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Code code, const Parts&... parts) {
  throw Error(code, join_text(parts...));
}

template <typename... Parts>
[[noreturn]] void invalid(const Parts&... parts) {
  fail(Code::kInvalidArgument, parts...);
}

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Code code, Blame blame, const Parts&... parts) {
  Error error(code, join_text(parts...));
  error.blame = blame;
  throw std::move(error);
}

// Throws DataLoss for bytes that are not as they were written.
template <typename... Parts>
[[noreturn]] void fail_damaged(const Parts&... parts) {
  fail(Code::kDataLoss, Blame::kData, parts...);
}

// Throws for the current `errno`. `action` completes "Could not ...".
[[noreturn]] void fail_with_errno(std::string_view action, const std::string& path);

// Quotes bytes from a file for a message: control characters are escaped, long text is cut.
std::string quote(std::string_view bytes);

// An error about a file, or about one of its records.
template <typename... Parts>
Error error_at(const Place& place, Code code, Blame blame, const Parts&... parts) {
  Error error(code, join_text(parts...));
  error.blame = blame;
  error.place = place;
  return error;
}

}  // namespace feedline
