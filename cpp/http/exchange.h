// One GET of a range: a single try, which follows no redirect and decodes nothing.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/not_copyable.h"
#include "http/libcurl.h"
#include "record/byte_source.h"
#include "record/range_source.h"

namespace feedline::http {

// All but the range. Nothing is taken from the environment.
struct Request {
  std::string url;
  std::vector<std::string> headers;  // Each as "name: value".
  std::string proxy;
  bool verifies_certificate = true;
  std::string certificate_file;
  std::string certificate_folder;
  double timeout = 0;  // For how many seconds the connection may be silent.
};

struct Response {
  enum class End : uint8_t {
    kComplete,
    kBroken,
    kUntrusted,  // The server's certificate.
    kTooLarge,   // The body was not kept.
  };

  // Empty if there is none. `name` is in lower case.
  std::string_view header(const std::string& name) const;

  int status = 0;  // None if the headers did not all come.
  std::map<std::string, std::string> headers;
  Chunk body;  // What has come of it, if the status is 200 or 206.
  End end = End::kComplete;
  std::string failure;  // It never quotes the request.
  double latency = 0;   // The seconds from the request to the first byte of this.
};

// One thread at a time may use it.
class Exchange : NotCopyable {
 public:
  // They are called on the thread that runs the exchange, and must neither block nor throw.
  struct Callbacks {
    std::function<bool()> is_wanted;
    std::function<void(Response)> on_end;
  };

  Exchange(std::shared_ptr<const Request> request, ByteRange range, Callbacks callbacks)
      : request_(std::move(request)), range_(range), callbacks_(std::move(callbacks)) {}
  ~Exchange();

  // Makes the handle to run. Null if libcurl refuses a setting.
  CURL* begin();
  bool is_wanted() const { return callbacks_.is_wanted(); }
  // Whether only the body is still to come.
  bool is_receiving() const { return response_.status != 0; }
  void note_activity() { last_heard_ = Clock::now(); }
  bool has_timed_out() const;
  void finish(CURLcode result);

 private:
  using Clock = std::chrono::steady_clock;

  template <void (Exchange::*take)(std::string_view)>
  static size_t receive(char* data, size_t, size_t size, void* exchange);
  void take_header(std::string_view line);
  void take_body(std::string_view bytes);
  void make_room();

  std::shared_ptr<const Request> request_;
  ByteRange range_;
  Callbacks callbacks_;
  CURL* handle_ = nullptr;
  curl_slist* header_list_ = nullptr;
  Clock::time_point last_heard_;
  Response response_;
  char* body_ = nullptr;
  size_t room_ = 0;
  size_t received_ = 0;
};

}  // namespace feedline::http
