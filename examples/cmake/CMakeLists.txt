# hipemu run --device mi210 --device gfx1100 -- sh -c 'cmake -B build -DCMAKE_CXX_COMPILER=hipcc && cmake --build build'
# ctest --test-dir build
cmake_minimum_required(VERSION 3.20)
project(reverse CXX)
enable_testing()

find_package(hipemu REQUIRED)
hipemu_run_tests(DEVICES mi210 gfx1100 CHECK all REQUIRE_KERNELS)

add_executable(reverse reverse.cpp)
target_compile_options(reverse PRIVATE -x hip -g --offload-arch=native)

add_test(NAME short COMMAND reverse 5)
add_test(NAME long COMMAND reverse 1000)
set_tests_properties(short long PROPERTIES LABELS gpu)
