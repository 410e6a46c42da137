#include "base/error.h"

#include <cerrno>
#include <system_error>

namespace feedline {
namespace {

Code code_for_errno(int number) {
  switch (number) {
    case ENOENT:
      return Code::kNotFound;
    case EEXIST:
      return Code::kAlreadyExists;
    case EACCES:
    case EPERM:
    case EROFS:
      return Code::kPermissionDenied;
    case EISDIR:
    case ENOTDIR:
    case EPIPE:
      return Code::kFailedPrecondition;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
    case EMFILE:
    case ENFILE:
    case ENOMEM:
      return Code::kResourceExhausted;
    case ENAMETOOLONG:
    case EINVAL:
      return Code::kInvalidArgument;
    default:
      return Code::kUnknown;
  }
}

}  // namespace

void fail_with_errno(std::string_view action, const std::string& path) {
  const int number = errno;
  Error error(code_for_errno(number),
              join_text("Could not ", action, ": ", std::generic_category().message(number), "."));
  error.blame = Blame::kOther;
  error.place.path = path;
  throw std::move(error);
}

std::string quote(std::string_view bytes) {
  constexpr size_t kLongest = 200;
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string text = "'";
  for (const char character : bytes.substr(0, kLongest)) {
    const auto byte = static_cast<uint8_t>(character);
    if (byte < 0x20 || byte == 0x7F) {
      text += {'\\', 'x', kHex[byte >> 4], kHex[byte & 15]};
    } else {
      text += character;
    }
  }
  return text + (bytes.size() > kLongest ? "'..." : "'");
}

}  // namespace feedline
