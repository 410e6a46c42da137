cmake_minimum_required(VERSION 3.20)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(feedline VERSION ${version} LANGUAGES CXX)

option(FEEDLINE_WERROR "Treat compiler warnings as errors" OFF)
option(FEEDLINE_ISAL "Inflate with ISA-L where it is installed" ON)
option(FEEDLINE_UNITY "Compile each folder as one unit" ON)
option(FEEDLINE_KERNEL_CHECK "Build the check of the kernels instead of the Python module" OFF)
set(FEEDLINE_SANITIZE "" CACHE STRING "address (with UBSan and the fuzz targets; Clang) or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

function(require_library package debian_name)
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "feedline needs ${package}. On Debian or Ubuntu, install it with:\n"
                        "  sudo apt-get install ${debian_name}\n")
  endif()
endfunction()

include(FindPackageHandleStandardArgs)
find_package(Threads REQUIRED)
find_package(ZLIB)
require_library(ZLIB zlib1g-dev)
find_package(JPEG)
require_library(JPEG libjpeg-dev)
find_package(PNG)
require_library(PNG libpng-dev)

# Most of the time to compile or lint a file goes to its headers, so each folder is one unit.
function(add_sources_by_folder target)
  target_sources(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${FEEDLINE_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source ${ARGN})
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# An object library, because operations and stages register themselves and nothing refers to them.
file(GLOB_RECURSE core_sources RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS cpp/*.cc)
list(FILTER core_sources EXCLUDE REGEX "^cpp/bindings/")
add_library(core OBJECT)
add_sources_by_folder(core ${core_sources})
# Highway compiles these by including each into itself.
set(simd_sources ${core_sources})
list(FILTER simd_sources INCLUDE REGEX "_simd.cc$")
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(NOT FEEDLINE_SANITIZE)
  # In a large unit GCC stops inlining, on which the parser's speed depends.
  set_source_files_properties(cpp/example/parser.cc cpp/example/feature_reader.cc
                              PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
target_include_directories(core PUBLIC cpp)
target_compile_options(core PUBLIC -Wall -Wextra $<$<BOOL:${FEEDLINE_WERROR}>:-Werror>)
# Fused multiply-adds would make results depend on the CPU. Nothing reads errno or the
# floating-point flags after arithmetic, and keeping them stops loops from vectorising.
target_compile_options(core PUBLIC -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(core PUBLIC -march=x86-64-v2)  # SSE4.2, which numpy needs too
endif()
# macOS declares lgamma_r only then.
target_compile_definitions(core PRIVATE $<$<PLATFORM_ID:Darwin>:_REENTRANT>)
target_link_libraries(core PUBLIC Threads::Threads ZLIB::ZLIB JPEG::JPEG PNG::PNG)

find_path(ISAL_INCLUDE_DIR isa-l/igzip_lib.h)
find_library(ISAL_LIBRARY isal)
if(FEEDLINE_ISAL AND ISAL_INCLUDE_DIR AND ISAL_LIBRARY)
  target_compile_definitions(core PRIVATE FEEDLINE_ISAL)
  target_include_directories(core SYSTEM PRIVATE ${ISAL_INCLUDE_DIR})
  target_link_libraries(core PUBLIC ${ISAL_LIBRARY})
else()
  message(WARNING "Building without ISA-L: compressed files will be inflated by zlib, which is "
                  "slower. On Debian or Ubuntu: sudo apt-get install libisal-dev")
endif()

find_path(Zstd_INCLUDE_DIR zstd.h)
find_library(Zstd_LIBRARY zstd)
find_package_handle_standard_args(Zstd REQUIRED_VARS Zstd_LIBRARY Zstd_INCLUDE_DIR)
require_library(Zstd libzstd-dev)
target_include_directories(core SYSTEM PRIVATE ${Zstd_INCLUDE_DIR})
target_link_libraries(core PUBLIC ${Zstd_LIBRARY})

find_path(Highway_INCLUDE_DIR hwy/highway.h)
find_package_handle_standard_args(Highway REQUIRED_VARS Highway_INCLUDE_DIR)
require_library(Highway libhwy-dev)
target_include_directories(core SYSTEM PUBLIC ${Highway_INCLUDE_DIR})

# Only its headers. The library comes with pycurl, and is loaded for the first remote file.
find_path(Curl_INCLUDE_DIR curl/curl.h)
find_package_handle_standard_args(Curl REQUIRED_VARS Curl_INCLUDE_DIR)
require_library(Curl libcurl4-openssl-dev)
target_include_directories(core SYSTEM PUBLIC ${Curl_INCLUDE_DIR})
target_link_libraries(core PUBLIC ${CMAKE_DL_LIBS})

# For the string operations.
find_path(RE2_INCLUDE_DIR re2/re2.h)
find_library(RE2_LIBRARY re2)
find_package_handle_standard_args(RE2 REQUIRED_VARS RE2_LIBRARY RE2_INCLUDE_DIR)
require_library(RE2 libre2-dev)
find_path(FarmHash_INCLUDE_DIR farmhash.h)
find_library(FarmHash_LIBRARY farmhash)
find_package_handle_standard_args(FarmHash REQUIRED_VARS FarmHash_LIBRARY FarmHash_INCLUDE_DIR)
require_library(FarmHash libfarmhash-dev)
target_include_directories(core SYSTEM PRIVATE ${RE2_INCLUDE_DIR} ${FarmHash_INCLUDE_DIR})
target_link_libraries(core PUBLIC ${FarmHash_LIBRARY})

# pocketfft is one header, which no system packages. Pythran's wheel has it unchanged.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c
          "from importlib.metadata import distribution as d; print(d('pythran').locate_file(''))"
  OUTPUT_VARIABLE site_packages OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set_source_files_properties(
  cpp/ops/signal/transforms.cc
  PROPERTIES COMPILE_OPTIONS "-isystem${site_packages}/pythran/pythonic/numpy/fft")

if(FEEDLINE_KERNEL_CHECK)
  add_executable(check_kernels tests/core/check_kernels.cc)
  target_link_libraries(check_kernels PRIVATE core ${RE2_LIBRARY})
  return()
endif()

find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
require_library(Python python3-dev)
find_package(pybind11 3 CONFIG REQUIRED)
file(GLOB binding_sources RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS cpp/bindings/*.cc)
pybind11_add_module(_core NO_EXTRAS)
add_sources_by_folder(_core ${binding_sources})
target_compile_definitions(_core PRIVATE FEEDLINE_VERSION="${PROJECT_VERSION}")
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(_core PRIVATE core)

# Linux's loader finds a symbol by its name alone, so ours must not be those of TensorFlow's RE2.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(re2_namespace sD2)
  set(private_re2 ${PROJECT_BINARY_DIR}/libre2f.so)
  add_custom_command(
    OUTPUT ${private_re2}
    COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/scripts/private_re2.py ${RE2_LIBRARY}
            ${re2_namespace} ${private_re2}
    DEPENDS scripts/private_re2.py ${RE2_LIBRARY})
  add_custom_target(private_re2 DEPENDS ${private_re2})
  add_dependencies(core private_re2)
  set_source_files_properties(cpp/ops/strings/regex.cc
                              PROPERTIES COMPILE_DEFINITIONS re2=${re2_namespace})
  target_link_libraries(core PUBLIC ${private_re2})
  if(SKBUILD)
    # Beside the modules, Python would take it for one of them.
    install(FILES ${private_re2} DESTINATION feedline/_libs)
    set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/_libs)
  endif()
else()
  target_link_libraries(core PUBLIC ${RE2_LIBRARY})
endif()

if(SKBUILD)
  install(TARGETS _core DESTINATION feedline)
elseif(FEEDLINE_SANITIZE)
  include(fuzz/sanitizers.cmake)
  # Never built here, but clang-tidy then knows how to read them.
  file(GLOB native_tests CONFIGURE_DEPENDS tests/core/*.cc tests/support/native/*.cc)
  add_library(native_tests OBJECT EXCLUDE_FROM_ALL ${native_tests})
  target_link_libraries(native_tests PRIVATE core)
else()
  # A development build lands beside the Python sources.
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/feedline)
endif()
