cmake_minimum_required(VERSION 3.24)
project(c-example LANGUAGES C)

find_package(Histo REQUIRED)

add_executable(c-example main.c)
target_link_libraries(c-example PRIVATE Histo::Histo)
