# CMake reads this inside llama.cpp's project, where the package would override a plain -D. Python never loads that part.
set(LLAMA_BUILD_COMMON OFF)

# Without optimisation, most of the time goes into the same headers and templates for each file.
function(compile_many_files_at_once)
  get_target_property(sources llama SOURCES)
  list(FILTER sources INCLUDE REGEX "^llama.*cpp$")
  list(REMOVE_ITEM sources llama-kv-cache-dsv4.cpp) # its private names recur in another file
  list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/src/")
  set_source_files_properties(${sources} TARGET_DIRECTORY llama PROPERTIES SKIP_UNITY_BUILD_INCLUSION OFF)
  set_target_properties(llama PROPERTIES UNITY_BUILD_BATCH_SIZE 64)
endfunction()
cmake_language(DEFER CALL compile_many_files_at_once)
