/* Finding the machine's devices. */
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "engine/device/discover.h"
#include "engine/engine.h"

enum { MAX_PLATFORMS = 32, MAX_DIMENSIONS = 16, GPU_UNIT_POWER = 4, LONGEST_NAME = 1024 };

/* 0 from a driver that does not know the question. */
static cl_uint ask_extension(const ce_device_info *info, cl_device_info name)
{
    cl_uint answer = 0;
    return clGetDeviceInfo(info->id, name, sizeof answer, &answer, NULL) ? 0 : answer;
}

/* NVIDIA's generations have these many single-precision cores in a multiprocessor. */
static unsigned nvidia_cores(cl_uint major, cl_uint minor)
{
    if (major < 5)
        return major == 3 ? 192 : 0;
    return major == 7 || ((major == 6 || major == 8) && !minor) ? 64 : 128;
}

static void describe_extras(ce_device_info *info)
{
    enum { QUEUE_ON_DEVICE_MAX_SIZE = 0x1050 }; /* of OpenCL 2.0 */
    info->pocl = strstr(info->platform, "Portable Computing Language");
    info->fp64 = ask_extension(info, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE);
    info->launches_kernels = ask_extension(info, QUEUE_ON_DEVICE_MAX_SIZE);
    if (info->type == CE_CPU)
        info->cores_per_unit = 1;
    else if (strstr(info->platform, "NVIDIA"))
        info->cores_per_unit =
            nvidia_cores(ask_extension(info, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV),
                         ask_extension(info, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
}

ce_status ce_candidate_describe(ce_candidate *device, ce_error *error)
{
    ce_device_info *info = &device->info;
    char name[LONGEST_NAME], vendor[LONGEST_NAME], driver[LONGEST_NAME];
    size_t max_items[MAX_DIMENSIONS] = { 0 };
    cl_device_type type;
    cl_ulong memory, max_allocation, local_memory;
    cl_uint alignment_bits, address_bits;
    cl_bool unified;
#define QUERY(name, variable)               \
    {                                       \
        name, &(variable), sizeof(variable) \
    }
    const struct {
        cl_device_info name;
        void *value;
        size_t size;
    } queries[] = {
        QUERY(CL_DEVICE_NAME, name),
        QUERY(CL_DEVICE_VENDOR, vendor),
        QUERY(CL_DRIVER_VERSION, driver),
        QUERY(CL_DEVICE_TYPE, type),
        QUERY(CL_DEVICE_MAX_COMPUTE_UNITS, info->units),
        QUERY(CL_DEVICE_MAX_CLOCK_FREQUENCY, info->clock_mhz),
        QUERY(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, info->dimensions),
        QUERY(CL_DEVICE_ADDRESS_BITS, address_bits),
        QUERY(CL_DEVICE_GLOBAL_MEM_SIZE, memory),
        QUERY(CL_DEVICE_MAX_MEM_ALLOC_SIZE, max_allocation),
        QUERY(CL_DEVICE_LOCAL_MEM_SIZE, local_memory),
        QUERY(CL_DEVICE_MAX_WORK_GROUP_SIZE, info->max_group),
        QUERY(CL_DEVICE_MAX_WORK_ITEM_SIZES, max_items),
        QUERY(CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment_bits),
        QUERY(CL_DEVICE_HOST_UNIFIED_MEMORY, unified),
    };
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
        const ce_status status = CE_CALL(error, clGetDeviceInfo, info->id, queries[i].name,
                                         queries[i].size, queries[i].value, NULL);
        if (status)
            return status;
    }
    ce_copy_trimmed(info->name, sizeof info->name, name);
    ce_copy_trimmed(info->vendor, sizeof info->vendor, vendor);
    ce_copy_trimmed(info->driver, sizeof info->driver, driver);
    /* Oclgrind claims every type, and is best treated as a GPU. */
    info->type = type & CL_DEVICE_TYPE_GPU   ? CE_GPU
                 : type & CL_DEVICE_TYPE_CPU ? CE_CPU
                                             : CE_ACCELERATOR;
    info->power = CE_MAX(info->units, 1) * (info->type == CE_CPU ? 1 : GPU_UNIT_POWER);
    info->memory = (size_t)CE_MIN(memory, SIZE_MAX);
    info->max_allocation = (size_t)CE_MIN(max_allocation, SIZE_MAX);
    info->local_memory = (size_t)local_memory;
    info->shares_memory = unified && info->type == CE_CPU;
    device->alignment = CE_MAX(alignment_bits / 8, CE_ALIGN);
    memcpy(info->max_items, max_items, sizeof info->max_items);
    info->max_grid = address_bits < 64 ? UINT32_MAX : SIZE_MAX;
    describe_extras(info);
    return CE_OK;
}

/* Drivers also list devices that cannot run the engine's programs, such as those of Mesa's Clover.
 * One of them would fail every build, and so take the good devices with it. */
static ce_status check_fitness(const ce_device_info *info, ce_error *error)
{
    static const struct {
        cl_device_info name;
        const char *otherwise;
    } needs[] = {
        { CL_DEVICE_AVAILABLE, "is not available" },
        { CL_DEVICE_COMPILER_AVAILABLE, "has no compiler" },
    };
    for (size_t i = 0; i < sizeof needs / sizeof *needs; i++) {
        cl_bool has;
        if (CE_CALL(error, clGetDeviceInfo, info->id, needs[i].name, sizeof has, &has, NULL))
            return error->status;
        if (!has)
            return CE_FAIL(error, CE_DEVICE, "%s %s", info->name, needs[i].otherwise);
    }
    char version[LONGEST_NAME];
    if (CE_CALL(error, clGetDeviceInfo, info->id, CL_DEVICE_VERSION, sizeof version, version, NULL))
        return error->status;
    if (strverscmp(version, "OpenCL 1.2") < 0)
        return CE_FAIL(error, CE_DEVICE, "%s has only %.40s, and 1.2 is needed", info->name,
                       version);
    return CE_OK;
}

static void survey_device(const ce_engine *engine, ce_survey *found, ce_candidate device)
{
    if (ce_candidate_describe(&device, &found->skipped) ||
        check_fitness(&device.info, &found->skipped))
        ce_log(engine, CE_LOG_WARNING, "skipping a device of %s: %s", device.info.platform,
               found->skipped.text);
    else
        found->all[found->count++] = device;
}

static ce_status survey_platform(const ce_engine *engine, ce_survey *found, cl_platform_id platform,
                                 ce_error *error)
{
    char name[LONGEST_NAME];
    const ce_status status =
        CE_CALL(error, clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (status)
        return status;
    found->has_nvidia |= strstr(name, "NVIDIA") != NULL;

    cl_device_id ids[CE_MAX_DEVICES];
    cl_uint count = 0;
    const cl_int code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, CE_MAX_DEVICES, ids, &count);
    if (code)
        return code == CL_DEVICE_NOT_FOUND ? CE_OK : ce_check(error, "clGetDeviceIDs", code);
    for (cl_uint i = 0; i < CE_MIN(count, CE_MAX_DEVICES) && found->count < CE_MAX_DEVICES; i++) {
        ce_candidate device = { platform, .info = { .id = ids[i], .system_index = found->count } };
        ce_copy_trimmed(device.info.platform, sizeof device.info.platform, name);
        survey_device(engine, found, device);
    }
    return CE_OK;
}

static bool has_nvidia_driver(void)
{
    if (access("/dev/nvidiactl", F_OK) == 0)
        return true;
    void *library = dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (library)
        dlclose(library);
    return library;
}

/* One broken driver does not hide the others. */
ce_status ce_survey_machine(const ce_engine *engine, ce_survey *found, ce_error *error)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    const cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (code && code != CL_PLATFORM_NOT_FOUND_KHR)
        return ce_check(error, "clGetPlatformIDs", code);
    for (cl_uint i = 0; i < CE_MIN(count, MAX_PLATFORMS); i++) {
        if (survey_platform(engine, found, platforms[i], &found->skipped))
            ce_log(engine, CE_LOG_WARNING, "skipping OpenCL platform %u: %s", i,
                   found->skipped.text);
    }
    if (!found->has_nvidia && has_nvidia_driver())
        ce_log(
            engine, CE_LOG_WARNING,
            "an NVIDIA driver is installed, but OpenCL does not list its GPU. If the ICD file is "
            "missing, run as root: mkdir -p /etc/OpenCL/vendors && "
            "echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd");
    if (!found->count)
        return CE_FAIL(error, CE_NO_DEVICE,
                       "no OpenCL device found: install your GPU's OpenCL driver, or PoCL to use "
                       "the CPU (on Debian and Ubuntu: apt install pocl-opencl-icd)");
    return CE_OK;
}
