add_executable(histo-stress-tests StressTest.cu)
target_link_libraries(histo-stress-tests PRIVATE Histo GTest::gtest_main)
histo_pack_only(histo-stress-tests)
