# The flags of a sanitizer build and, with the address sanitizer, the fuzz targets.

if(FEEDLINE_SANITIZE STREQUAL "address")
  # The vptr check needs a runtime that Python does not have.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
  target_compile_options(core PRIVATE -fsanitize=fuzzer-no-link)
  file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cc)
  foreach(source ${fuzz_sources})
    cmake_path(GET source STEM name)
    add_executable(fuzz_${name} ${source})
    target_link_libraries(fuzz_${name} PRIVATE core)
    target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
else()
  set(sanitizers -fsanitize=thread)
endif()

target_compile_definitions(core PRIVATE FEEDLINE_SANITIZED)
target_compile_options(core PUBLIC ${sanitizers} -g1)
target_link_options(core PUBLIC ${sanitizers})
