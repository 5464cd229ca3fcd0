# Every build can lint this, but only one with the sanitizers can link it.
add_executable(histo-fuzz EXCLUDE_FROM_ALL Fuzz.cpp)
target_include_directories(histo-fuzz PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(histo-fuzz PRIVATE HistoTools)
target_link_options(histo-fuzz PRIVATE -fsanitize=fuzzer)
