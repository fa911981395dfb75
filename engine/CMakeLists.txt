find_package(OpenCL REQUIRED)

# These objects also make up the shared library.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

add_library(ce STATIC
  engine.c error.c files.c stats.c system.c
  device/band.c device/binary.c device/device.c device/discover.c device/enqueue.c
  device/kernel.c device/lanes.c device/launch.c device/measure.c device/select.c
  device/program.c device/timing.c device/transfer.c
  jobs/cancel.c jobs/dispatch.c jobs/job.c jobs/land.c jobs/queue.c jobs/schedule.c jobs/speed.c
  jobs/workers.c
  memory/buffer.c memory/heap.c memory/kept.c memory/pinned.c memory/pools.c
  memory/private.c memory/ranges.c)
embed_program(ce ce_rank_source kernels/rank.cl)
target_compile_definitions(ce PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(ce PUBLIC Threads::Threads PRIVATE OpenCL::OpenCL m ${CMAKE_DL_LIBS})

add_subdirectory(library)
add_subdirectory(matrix)
