# The scripts compile these for themselves. Here they are only kept building, and linted.
add_library(bench_tools OBJECT first_byte.c psnr.c vips_peer.c)

add_executable(jpeg_host jpeg_host.c)
target_link_libraries(jpeg_host PRIVATE jpeg_fixtures)

find_package(OpenCL REQUIRED)
add_executable(engine_bench engine/main.c engine/compute.c engine/stream.c)
target_compile_definitions(engine_bench PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(engine_bench PRIVATE ce OpenCL::OpenCL m)
if(IMGCL_SANITIZE)
  target_sources(engine_bench PRIVATE ../support/sanitizers.c)
endif()

add_executable(bench_matmul matmul.c matmul_peers.c)
target_compile_definitions(bench_matmul PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(bench_matmul PRIVATE ce OpenCL::OpenCL m ${CMAKE_DL_LIBS})
