add_library(HistoRuntime SHARED
  Driver.cpp
  Invoke.cpp
  Kernels.cpp
  Scratch.cpp
  Status.cpp
  Tasks.cpp
  Waiting.cpp)
set_target_properties(HistoRuntime PROPERTIES OUTPUT_NAME histo_runtime)
target_link_libraries(HistoRuntime PRIVATE ${CMAKE_DL_LIBS} -pthread)
histo_export(HistoRuntime Runtime HistoTargets)
