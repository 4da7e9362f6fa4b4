# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(clops_examples C CXX)

find_package(PkgConfig REQUIRED)
pkg_check_modules(CLOPS REQUIRED IMPORTED_TARGET clops)

foreach(source frame_to_boxes.c from_acl.cpp)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PkgConfig::CLOPS)
endforeach()
