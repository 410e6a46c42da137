#include "http/exchange.h"

#include <algorithm>
#include <cctype>

#include "base/bytes.h"
#include "base/error.h"

namespace feedline::http {
namespace {

constexpr long kReceiveBuffer = 256 << 10;
// From a server that ignores the range.
constexpr curl_off_t kLargestWhole = 256 << 20;
// A page that explains an error is read only to keep the connection.
constexpr size_t kLargestErrorPage = 64 << 10;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

template <typename Value>
Value info(CURL* handle, CURLINFO name) {
  Value value{};
  libcurl().easy_getinfo(handle, name, &value);
  return value;
}

}  // namespace

std::string_view Response::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

Exchange::~Exchange() {
  libcurl().easy_cleanup(handle_);
  libcurl().slist_free_all(header_list_);
}

CURL* Exchange::begin() {
  note_activity();
  handle_ = libcurl().easy_init();
  bool is_set = handle_ != nullptr;
  const auto add_header = [&](const std::string& header) {
    curl_slist* const longer = libcurl().slist_append(header_list_, header.c_str());
    is_set = is_set && longer != nullptr;
    if (longer != nullptr) header_list_ = longer;
  };
  for (const std::string& header : request_->headers) add_header(header);
  add_header(join_text("Range: bytes=", range_.offset, "-", range_.offset + range_.size - 1));

  const auto set = [&](CURLoption option, auto value) {
    is_set = is_set && libcurl().easy_setopt(handle_, option, value) == CURLE_OK;
  };
  set(CURLOPT_URL, request_->url.c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_HTTPHEADER, header_list_);
  // HTTP/2 would put all requests on one connection, and stores limit the rate of each.
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set(CURLOPT_DNS_SHUFFLE_ADDRESSES, 1L);
  set(CURLOPT_PROXY, request_->proxy.c_str());
  set(CURLOPT_NOPROXY, "");
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  set(CURLOPT_SSL_VERIFYPEER, request_->verifies_certificate ? 1L : 0L);
  set(CURLOPT_SSL_VERIFYHOST, request_->verifies_certificate ? 2L : 0L);
  set(CURLOPT_CAINFO, or_null(request_->certificate_file));
  set(CURLOPT_CAPATH, or_null(request_->certificate_folder));
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_BUFFERSIZE, kReceiveBuffer);
  set(CURLOPT_HEADERFUNCTION, receive<&Exchange::take_header>);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEFUNCTION, receive<&Exchange::take_body>);
  set(CURLOPT_WRITEDATA, this);
  if (!is_set) return nullptr;
  // Now, and not at the first byte: the buffer that a reader has just freed is then used again,
  // however long the reply takes. But a first range may be far larger than its file.
  if (range_.offset == 0) return handle_;
  try {
    Buffer buffer = allocate_buffer(range_.size);
    body_ = buffer.data;
    response_.body.owner = std::move(buffer.owner);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
  return handle_;
}

bool Exchange::has_timed_out() const {
  return std::chrono::duration<double>(Clock::now() - last_heard_).count() > request_->timeout;
}

template <void (Exchange::*take)(std::string_view)>
size_t Exchange::receive(char* data, size_t, size_t size, void* exchange) {
  auto& self = *static_cast<Exchange*>(exchange);
  self.note_activity();
  try {
    (self.*take)({data, size});
  } catch (const std::exception&) {  // Out of memory.
    self.response_.end = Response::End::kTooLarge;
  }
  return self.response_.end == Response::End::kComplete ? size : 0;
}

void Exchange::take_header(std::string_view line) {
  if (response_.status != 0) return;  // A trailer.
  if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    std::string name(line.substr(0, colon));
    for (char& letter : name) letter = static_cast<char>(std::tolower(uint8_t(letter)));
    response_.headers.emplace(std::move(name), trimmed(line.substr(colon + 1)));
  }
  if (!trimmed(line).empty()) return;
  if (const long status = info<long>(handle_, CURLINFO_RESPONSE_CODE); status >= 200) {
    response_.status = static_cast<int>(status);
  } else {
    response_.headers.clear();
  }
}

void Exchange::make_room() {
  const auto length = info<curl_off_t>(handle_, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
  if (response_.status == 206) {
    room_ = std::min(range_.size, length < 0 ? range_.size : static_cast<uint64_t>(length));
    if (body_ != nullptr) return;
  } else if (response_.status == 200) {
    room_ = length < 0 || length > kLargestWhole ? 0 : static_cast<size_t>(length);
  } else {
    room_ = kLargestErrorPage;
    body_ = nullptr;
    return;
  }
  Buffer buffer = allocate_buffer(room_);
  body_ = buffer.data;
  response_.body.owner = std::move(buffer.owner);
}

void Exchange::take_body(std::string_view bytes) {
  if (received_ == 0) make_room();
  if (bytes.size() > room_ - received_) {
    response_.end = Response::End::kTooLarge;
    return;
  }
  if (body_ != nullptr) copy_bytes(body_ + received_, bytes.data(), bytes.size());
  received_ += bytes.size();
}

void Exchange::finish(CURLcode result) {
  if (response_.end == Response::End::kTooLarge) {
    response_.body = {};
  } else if (body_ != nullptr) {
    response_.body.bytes = {body_, received_};
  }
  if (result != CURLE_OK && response_.end == Response::End::kComplete) {
    const bool is_untrusted =
        result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
    response_.end = is_untrusted ? Response::End::kUntrusted : Response::End::kBroken;
    response_.failure = libcurl().easy_strerror(result);
  }
  if (response_.status != 0) {
    response_.latency = info<double>(handle_, CURLINFO_STARTTRANSFER_TIME) -
                        info<double>(handle_, CURLINFO_PRETRANSFER_TIME);
  }
  callbacks_.on_end(std::move(response_));
}

}  // namespace feedline::http
