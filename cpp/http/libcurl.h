// libcurl, which is loaded when it is first needed.
#pragma once

#include <curl/curl.h>

#include <string>

namespace feedline::http {

struct Libcurl {
  decltype(&curl_easy_init) easy_init;
  decltype(&curl_easy_setopt) easy_setopt;
  decltype(&curl_easy_getinfo) easy_getinfo;
  decltype(&curl_easy_strerror) easy_strerror;
  decltype(&curl_easy_cleanup) easy_cleanup;
  decltype(&curl_slist_append) slist_append;
  decltype(&curl_slist_free_all) slist_free_all;
  decltype(&curl_multi_init) multi_init;
  decltype(&curl_multi_setopt) multi_setopt;
  decltype(&curl_multi_add_handle) multi_add_handle;
  decltype(&curl_multi_remove_handle) multi_remove_handle;
  decltype(&curl_multi_socket_action) multi_socket_action;
  decltype(&curl_multi_info_read) multi_info_read;
};

// `path` is libcurl, or a library that links to it. False if it is not safe to use in this process.
// Call it before any request, from one thread at a time. It does nothing once it has succeeded.
bool load_libcurl(const std::string& path);

const Libcurl& libcurl();

}  // namespace feedline::http
