#include "http/libcurl.h"

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

#include "base/error.h"

namespace feedline::http {
namespace {

Libcurl functions;
bool is_loaded = false;

template <typename Function>
void find(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) fail(Code::kFailedPrecondition, "libcurl lacks ", name, ".");
}

}  // namespace

bool load_libcurl(const std::string& path) {
  if (is_loaded) return true;
  int mode = RTLD_NOW | RTLD_LOCAL;
#ifdef RTLD_DEEPBIND
  // TensorFlow offers its own curl and BoringSSL to every library that is loaded after it.
  if (dlsym(RTLD_DEFAULT, "curl_easy_init") != nullptr) {
    // Whoever has loaded it already may have got a mixture.
    if (dlopen(path.c_str(), mode | RTLD_NOLOAD) != nullptr) return false;
    mode |= RTLD_DEEPBIND;
  }
#endif
  void* const library = dlopen(path.c_str(), mode);
  if (library == nullptr) fail(Code::kFailedPrecondition, "Cannot load libcurl: ", dlerror());
  find(library, "curl_easy_init", functions.easy_init);
  find(library, "curl_easy_setopt", functions.easy_setopt);
  find(library, "curl_easy_getinfo", functions.easy_getinfo);
  find(library, "curl_easy_strerror", functions.easy_strerror);
  find(library, "curl_easy_cleanup", functions.easy_cleanup);
  find(library, "curl_slist_append", functions.slist_append);
  find(library, "curl_slist_free_all", functions.slist_free_all);
  find(library, "curl_multi_init", functions.multi_init);
  find(library, "curl_multi_setopt", functions.multi_setopt);
  find(library, "curl_multi_add_handle", functions.multi_add_handle);
  find(library, "curl_multi_remove_handle", functions.multi_remove_handle);
  find(library, "curl_multi_socket_action", functions.multi_socket_action);
  find(library, "curl_multi_info_read", functions.multi_info_read);
  decltype(&curl_global_init_mem) initialise = nullptr;
  find(library, "curl_global_init_mem", initialise);
  // With RTLD_DEEPBIND, its own `free` would not be the one that goes with `strdup` under jemalloc.
  if (initialise(CURL_GLOBAL_DEFAULT, malloc, free, realloc, strdup, calloc) != CURLE_OK) {
    fail(Code::kFailedPrecondition, "libcurl cannot be initialised.");
  }
  is_loaded = true;
  return true;
}

const Libcurl& libcurl() { return functions; }

}  // namespace feedline::http
