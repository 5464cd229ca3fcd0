add_executable(histo-cub-tests DeviceHistogramTest.cu EnvironmentTest.cu)
target_link_libraries(histo-cub-tests PRIVATE Histo GTest::gtest_main)
histo_pack_only(histo-cub-tests)
