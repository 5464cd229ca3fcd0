# Each of these is a project of its own, too.
add_subdirectory(c)
if(CMAKE_CUDA_COMPILER)
  add_subdirectory(cuda)
  histo_pack_only(cuda-example)
endif()
if(NOT HISTO_STATIC_LLVM)
  add_subdirectory(compiler)
endif()
