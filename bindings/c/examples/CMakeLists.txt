# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(clops_examples C CXX)

find_package(PkgConfig REQUIRED)
pkg_check_modules(CLOPS REQUIRED IMPORTED_TARGET clops)

add_executable(from_acl from_acl.cpp)
target_link_libraries(from_acl PkgConfig::CLOPS)

pkg_check_modules(GSTREAMER IMPORTED_TARGET gstreamer-app-1.0 gstreamer-video-1.0)
find_path(ORT_HEADERS onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(ORT onnxruntime)
if(GSTREAMER_FOUND AND ORT)
    add_executable(annotate annotate.c)
    target_include_directories(annotate SYSTEM PRIVATE ${ORT_HEADERS})
    target_link_libraries(annotate PkgConfig::CLOPS PkgConfig::GSTREAMER ${ORT})
else()
    message(STATUS "annotate needs GStreamer and ONNX Runtime, and is left out")
endif()
