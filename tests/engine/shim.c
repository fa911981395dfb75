/* CMakeLists.txt wraps every OpenCL function that the engine names, so none can be missing here. */
#include "tests/engine/shim.h"

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <string.h>
#include <unistd.h>

enum { SLOW_LAUNCH_US = 30000 };

shim_controls shim;
const char shim_calls[] = SHIM_CALLS;

static bool fails(const char *name)
{
    if (shim.fail_call <= 0 || --shim.fail_call != 0)
        return false;
    shim.failed = name;
    return true;
}

static cl_device_id device_of(cl_command_queue queue)
{
    cl_device_id id = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), (void *)&id, NULL);
    return id;
}

static bool feeds(cl_command_queue queue, const void *device)
{
    return device && device_of(queue) == device;
}

static bool counts_down(atomic_int *count)
{
    return *count > 0 && (*count)-- > 0;
}

static void note_order(cl_command_queue queue, const char *name)
{
    static _Thread_local cl_command_queue writing;
    if (strcmp(name, "clFinish") == 0 && queue == writing)
        writing = NULL;
    shim.hasty_commands += writing && queue != writing;
    if (strstr(name, "Write"))
        writing = queue;
}

static bool command_fails(cl_command_queue queue, const char *name)
{
    note_order(queue, name);
    const bool launch = strcmp(name, "clEnqueueNDRangeKernel") == 0;
    const char *fatal = shim.fatal;
    if (fatal && strstr(name, fatal) && shim.lives-- == 0)
        shim.dead = device_of(queue);
    if (launch && feeds(queue, shim.slow))
        usleep(SLOW_LAUNCH_US);
    if (launch && !counts_down(&shim.spared_launches) && counts_down(&shim.fail_launches))
        return true;
    return feeds(queue, shim.dead) || fails(name);
}

static bool creation_fails(const char *name)
{
    shim.compilations += strcmp(name, "clCreateProgramWithSource") == 0;
    return (shim.most_objects && shim.objects >= shim.most_objects) || fails(name);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
#define LIST(...) __VA_ARGS__

#define WRAPS(type, name, ...)       \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

#define FAILS(name, parameters, arguments)                                         \
    WRAPS(cl_int, name, LIST parameters)                                           \
    {                                                                              \
        return fails(#name) ? CL_OUT_OF_RESOURCES : __real_##name(LIST arguments); \
    }

#define ANSWERS(name, parameters, arguments)                                  \
    FAILS(name, (LIST parameters, size_t size, void *value, size_t *written), \
          (LIST arguments, size, value, written))

/* These do their work even when they fail, as nothing could make up for it. */
#define ENDS(name, released, parameters, arguments)        \
    WRAPS(cl_int, name, LIST parameters)                   \
    {                                                      \
        const cl_int code = __real_##name(LIST arguments); \
        shim.objects -= (released);                        \
        return fails(#name) ? CL_OUT_OF_RESOURCES : code;  \
    }

#define RELEASES(name, type) ENDS(name, 1, (type object), (object))

#define CREATES(type, name, parameters, arguments)         \
    WRAPS(type, name, LIST parameters, cl_int *code)       \
    {                                                      \
        *code = CL_OUT_OF_RESOURCES;                       \
        if (creation_fails(#name))                         \
            return NULL;                                   \
        type object = __real_##name(LIST arguments, code); \
        shim.objects += object != NULL;                    \
        return object;                                     \
    }

#define CREATES_SEVERAL(type, name, parameters, arguments)                                      \
    WRAPS(cl_int, name, LIST parameters, cl_uint room, type objects[], cl_uint *count)          \
    {                                                                                           \
        const cl_int code = fails(#name) ? CL_OUT_OF_RESOURCES                                  \
                                         : __real_##name(LIST arguments, room, objects, count); \
        shim.objects += code ? 0 : (int)room;                                                   \
        return code;                                                                            \
    }

#define ENQUEUES(name, parameters, arguments)                                                   \
    WRAPS(cl_int, name, LIST parameters, cl_uint count, const cl_event *after, cl_event *event) \
    {                                                                                           \
        const cl_int code = command_fails(q, #name)                                             \
                                ? CL_OUT_OF_RESOURCES                                           \
                                : __real_##name(LIST arguments, count, after, event);           \
        shim.objects += !code && event;                                                         \
        return code;                                                                            \
    }

typedef void CL_CALLBACK notify_fn(const char *, const void *, size_t, void *);
typedef void CL_CALLBACK built_fn(cl_program, void *);
typedef void CL_CALLBACK event_fn(cl_event, cl_int, void *);
typedef const size_t *sizes;

/* clang-format off */
CREATES(cl_context, clCreateContext,
        (const cl_context_properties *a, cl_uint b, const cl_device_id *c, notify_fn *d, void *e),
        (a, b, c, d, e))
CREATES(cl_command_queue, clCreateCommandQueue,
        (cl_context a, cl_device_id b, cl_command_queue_properties c), (a, b, c))
CREATES(cl_mem, clCreateBuffer, (cl_context a, cl_mem_flags b, size_t c, void *d), (a, b, c, d))
CREATES(cl_mem, clCreateSubBuffer,
        (cl_mem a, cl_mem_flags b, cl_buffer_create_type c, const void *d), (a, b, c, d))
CREATES(cl_program, clCreateProgramWithSource,
        (cl_context a, cl_uint b, const char **c, sizes d), (a, b, c, d))
CREATES(cl_program, clCreateProgramWithBinary,
        (cl_context a, cl_uint b, const cl_device_id *c, sizes d, const unsigned char **e,
         cl_int *f), (a, b, c, d, e, f))
CREATES(cl_kernel, clCreateKernel, (cl_program a, const char *b), (a, b))
CREATES_SEVERAL(cl_kernel, clCreateKernelsInProgram, (cl_program a), (a))
CREATES_SEVERAL(cl_device_id, clCreateSubDevices,
                (cl_device_id a, const cl_device_partition_property *b), (a, b))

RELEASES(clReleaseDevice, cl_device_id)
RELEASES(clReleaseContext, cl_context)
RELEASES(clReleaseCommandQueue, cl_command_queue)
RELEASES(clReleaseMemObject, cl_mem)
RELEASES(clReleaseProgram, cl_program)
RELEASES(clReleaseKernel, cl_kernel)
RELEASES(clReleaseEvent, cl_event)
ENDS(clEnqueueUnmapMemObject, 0,
     (cl_command_queue q, cl_mem a, void *b, cl_uint c, const cl_event *d, cl_event *e),
     (q, a, b, c, d, e))

ENQUEUES(clEnqueueWriteBuffer,
         (cl_command_queue q, cl_mem a, cl_bool b, size_t c, size_t d, const void *e),
         (q, a, b, c, d, e))
ENQUEUES(clEnqueueReadBuffer,
         (cl_command_queue q, cl_mem a, cl_bool b, size_t c, size_t d, void *e), (q, a, b, c, d, e))
ENQUEUES(clEnqueueCopyBuffer,
         (cl_command_queue q, cl_mem a, cl_mem b, size_t c, size_t d, size_t e), (q, a, b, c, d, e))
ENQUEUES(clEnqueueWriteBufferRect,
         (cl_command_queue q, cl_mem a, cl_bool b, sizes c, sizes d, sizes e, size_t f, size_t g,
          size_t h, size_t i, const void *j), (q, a, b, c, d, e, f, g, h, i, j))
ENQUEUES(clEnqueueReadBufferRect,
         (cl_command_queue q, cl_mem a, cl_bool b, sizes c, sizes d, sizes e, size_t f, size_t g,
          size_t h, size_t i, void *j), (q, a, b, c, d, e, f, g, h, i, j))
ENQUEUES(clEnqueueCopyBufferRect,
         (cl_command_queue q, cl_mem a, cl_mem b, sizes c, sizes d, sizes e, size_t f, size_t g,
          size_t h, size_t i), (q, a, b, c, d, e, f, g, h, i))
ENQUEUES(clEnqueueNDRangeKernel,
         (cl_command_queue q, cl_kernel a, cl_uint b, sizes c, sizes d, sizes e),
         (q, a, b, c, d, e))
ENQUEUES(clEnqueueMarkerWithWaitList, (cl_command_queue q), (q))

FAILS(clGetDeviceIDs, (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id *d, cl_uint *e),
      (a, b, c, d, e))
FAILS(clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), (a, b, c, d))
FAILS(clSetEventCallback, (cl_event a, cl_int b, event_fn *c, void *d), (a, b, c, d))
FAILS(clWaitForEvents, (cl_uint a, const cl_event *b), (a, b))
FAILS(clFlush, (cl_command_queue q), (q))

ANSWERS(clGetPlatformInfo, (cl_platform_id a, cl_platform_info b), (a, b))
ANSWERS(clGetProgramInfo, (cl_program a, cl_program_info b), (a, b))
ANSWERS(clGetProgramBuildInfo, (cl_program a, cl_device_id b, cl_program_build_info c), (a, b, c))
ANSWERS(clGetKernelInfo, (cl_kernel a, cl_kernel_info b), (a, b))
ANSWERS(clGetKernelArgInfo, (cl_kernel a, cl_uint b, cl_kernel_arg_info c), (a, b, c))
ANSWERS(clGetKernelWorkGroupInfo, (cl_kernel a, cl_device_id b, cl_kernel_work_group_info c),
        (a, b, c))
ANSWERS(clGetEventProfilingInfo, (cl_event a, cl_profiling_info b), (a, b))
/* clang-format on */

WRAPS(cl_int, clFinish, cl_command_queue queue)
{
    note_order(queue, "clFinish");
    const cl_int code = __real_clFinish(queue);
    return fails("clFinish") ? CL_OUT_OF_RESOURCES : code;
}

WRAPS(cl_int, clBuildProgram, cl_program program, cl_uint count, const cl_device_id *devices,
      const char *options, built_fn *built, void *user)
{
    if (*devices == shim.dead || fails("clBuildProgram"))
        return CL_OUT_OF_RESOURCES;
    return __real_clBuildProgram(program, count, devices, options, built, user);
}

WRAPS(void *, clEnqueueMapBuffer, cl_command_queue queue, cl_mem memory, cl_bool blocking,
      cl_map_flags flags, size_t offset, size_t size, cl_uint count, const cl_event *after,
      cl_event *event, cl_int *code)
{
    *code = CL_OUT_OF_RESOURCES;
    if (command_fails(queue, "clEnqueueMapBuffer"))
        return NULL;
    return __real_clEnqueueMapBuffer(queue, memory, blocking, flags, offset, size, count, after,
                                     event, code);
}

WRAPS(cl_int, clGetPlatformIDs, cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    if (fails("clGetPlatformIDs"))
        return CL_OUT_OF_RESOURCES;
    return shim.no_platforms ? CL_PLATFORM_NOT_FOUND_KHR
                             : __real_clGetPlatformIDs(room, platforms, count);
}

WRAPS(cl_int, clGetContextInfo, cl_context context, cl_context_info name, size_t size, void *value,
      size_t *written)
{
    return fails("clGetContextInfo") ? CL_OUT_OF_RESOURCES
                                     : __real_clGetContextInfo(context, name, size, value, written);
}

WRAPS(cl_int, clGetDeviceInfo, cl_device_id id, cl_device_info name, size_t size, void *value,
      size_t *written)
{
    if (fails("clGetDeviceInfo"))
        return CL_OUT_OF_RESOURCES;
    const cl_int code = __real_clGetDeviceInfo(id, name, size, value, written);
    if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE && shim.allocation)
        *(cl_ulong *)value = shim.allocation;
    if (name == CL_DEVICE_VERSION && id == shim.outdated)
        memcpy(value, "OpenCL 1.1 Mesa", sizeof "OpenCL 1.1 Mesa");
    if (name == CL_DRIVER_VERSION && shim.other_driver)
        *(char *)value = 'x';
    return code;
}

/* It is the command that fails here, once it is over: polls are not counted. */
WRAPS(cl_int, clGetEventInfo, cl_event event, cl_event_info name, size_t size, void *value,
      size_t *written)
{
    const cl_int code = __real_clGetEventInfo(event, name, size, value, written);
    if (code || *(cl_int *)value != CL_COMPLETE)
        return code;
    if (fails("a command on the device"))
        *(cl_int *)value = CL_OUT_OF_RESOURCES;
    return fails("clGetEventInfo") ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

WRAPS(int, access, const char *path, int mode)
{
    if (shim.machine == SHIM_AS_IT_IS || !strstr(path, "nvidia"))
        return __real_access(path, mode);
    return shim.machine == SHIM_WITH_NVIDIA ? 0 : -1;
}

WRAPS(void *, dlopen, const char *name, int flags)
{
    return shim.machine == SHIM_AS_IT_IS ? __real_dlopen(name, flags) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */
