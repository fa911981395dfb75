/* The compute engine: runs jobs on every OpenCL device of a machine, and on host threads.
 *
 * There are four nouns. An *engine* owns the devices and the scheduler. A *program* is OpenCL C,
 * built for each device. A *buffer* is host memory that jobs read and write. A *job* is some rows
 * of work and a function that records the commands for any *band* of them.
 *
 * The scheduler splits a large job over the devices by their learned speed, gives small jobs whole
 * to whichever device would finish first, and batches ready jobs of one kind into one band.
 *
 * Every function is thread-safe, except that a band belongs to the `record` call it is lent to.
 * `_destroy` functions accept a pointer to NULL. A `ce_error *` may be NULL. */
#ifndef CE_H
#define CE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a public header declares between these has C linkage, and is all that libce.so exports. */
#ifdef __cplusplus
#define CE_BEGIN_API                                   \
    _Pragma("GCC visibility push(default)") extern "C" \
    {
#define CE_END_API \
    }              \
    _Pragma("GCC visibility pop")
#else
#define CE_BEGIN_API _Pragma("GCC visibility push(default)")
#define CE_END_API _Pragma("GCC visibility pop")
#endif

CE_BEGIN_API

typedef struct ce_engine ce_engine;
typedef struct ce_program ce_program;
typedef struct ce_buffer ce_buffer;
typedef struct ce_job ce_job;
typedef struct ce_band ce_band;

typedef enum {
    CE_OK,
    CE_INVALID,   /* the caller's mistake */
    CE_NO_DEVICE, /* none is installed, selected or left */
    CE_BUILD,     /* a program does not compile; the whole build log goes to `log` */
    CE_NO_MEMORY,
    CE_BUSY,    /* `max_jobs` are open */
    CE_PENDING, /* ce_wait timed out */
    CE_CANCELLED,
    CE_DEVICE, /* an OpenCL call failed */
    CE_HOST,   /* a host job failed */
    CE_LOST,   /* a resident buffer is on a failed device: make it again from its input */
} ce_status;

typedef struct {
    ce_status status;
    int cl_code;
    char text[256];
    bool
        over_limit; /* CE_NO_MEMORY that waiting cannot mend: the work does not fit `band_memory` */
} ce_error;

/* Engine */

typedef uint64_t ce_mask; /* one bit a device, by index; 0 means all of them */
enum { CE_MAX_DEVICES = 64, CE_WORKERS = CE_MAX_DEVICES /* the host threads, as a device index */ };
#define CE_ON(index) ((ce_mask)1 << (index))

typedef enum { CE_LOG_ERROR, CE_LOG_WARNING, CE_LOG_INFO, CE_LOG_DEBUG } ce_log_level;
typedef void ce_log_fn(void *user, ce_log_level, const char *text);

/* One finished command or host job. Times are seconds on the clock of ce_now. */
typedef struct {
    const char *name; /* the kernel, "upload", "download", or a host job's kind */
    unsigned device, lane;
    double start, end;
} ce_interval;
typedef void ce_trace_fn(void *user, const ce_interval *);

/* All zero is a working default. */
typedef struct {
    /* Terms with commas between. These add devices: "all", "gpu", "cpu", an index, part of a
     * device's or platform's name, "vendor=amd", "platform=cuda", and "cpu/6+2", which divides one
     * into parts of 6 and 2 units. These keep one of the devices so far, or of all: "most-units",
     * and "fastest", by ce_device_benchmark. */
    const char *devices;
    unsigned lanes;       /* bands in flight on each device */
    unsigned workers;     /* host threads; by default the CPUs that this process may use */
    unsigned max_jobs;    /* open jobs, not counting continuations; 0: no limit */
    size_t memory_limit;  /* bytes on each device; 0: from the device */
    size_t host_memory;   /* idle pools go back to the system to stay within this; 0: no limit */
    unsigned max_buffers; /* that a device keeps between jobs; 0: as many as fit */
    bool always_copy;     /* treat devices that share host memory as if they had their own */
    enum {
        CE_OVERLAP_LANES,
        CE_OVERLAP_NONE, /* for debugging: one lane, which waits for each command */
    } overlap;
    const char *cache_dir; /* for built programs and evicted private buffers; made if need be */
    ce_log_fn *log;
    void *log_user;
    ce_trace_fn *trace; /* times every command, which costs throughput */
    void *trace_user;
} ce_engine_params;

typedef enum { CE_CPU, CE_GPU, CE_ACCELERATOR } ce_device_type;

typedef struct {
    unsigned index;        /* in this engine */
    unsigned system_index; /* among all the machine's devices, as `devices` counts them */
    char name[128], platform[128], vendor[128], driver[128];
    ce_device_type type;
    void *id; /* its cl_device_id */
    unsigned units, clock_mhz;
    unsigned cores_per_unit; /* 0 if unknown */
    double power;            /* a rough guess, in CPU cores, from its type and units */
    size_t memory, max_allocation, local_memory;
    unsigned dimensions;
    size_t max_group, max_items[3], max_grid; /* items in a group, along its sides, in a launch */
    bool fp64;
    bool launches_kernels; /* from kernels, in OpenCL 2.0; the engine's own are OpenCL 1.2 */
    size_t band_memory;    /* the most that one band may use */
    bool shares_memory;    /* kernels work on buffers in place */
    bool pocl;             /* its driver is PoCL, whose ways need care here and there */
} ce_device_info;

/* Totals since the engine was created. */
typedef struct {
    bool enabled;
    uint64_t failures;                    /* bands that it failed */
    uint64_t bands, items, rows;          /* a batch is one band of several items */
    double share;                         /* of the cost finished on all devices, 0 to 1 */
    double busy_seconds;                  /* with at least one band in flight */
    double compute_seconds, copy_seconds; /* that time, divided as a sample of its bands was */
    double speed; /* against the fastest at the same kinds of job, 0 to 1; 0 until it is measured */
    uint64_t uploaded, downloaded, spilled; /* bytes */
    uint64_t allocations, evictions;
    size_t memory, memory_peak;
} ce_device_stats;

ce_status ce_engine_create(ce_engine **out, const ce_engine_params *, ce_error *);
void ce_engine_destroy(ce_engine **); /* waits for open jobs; programs and buffers go first */

unsigned ce_device_count(const ce_engine *);
unsigned ce_worker_count(const ce_engine *);
const ce_device_info *ce_device(const ce_engine *, unsigned index); /* NULL past the last */
ce_device_stats ce_device_get_stats(ce_engine *, unsigned index);   /* takes CE_WORKERS too */
const char *ce_device_type_name(ce_device_type);                    /* "cpu", "gpu", ... */

/* A device that is off finishes its bands and takes no more. Jobs that no other device may run fail
 * with CE_NO_DEVICE. The engine switches a device off, unless it is the last, when five jobs in a
 * row have failed there. */
void ce_device_enable(ce_engine *, unsigned index, bool on);

/* Interactions a second in an N-body step. Takes a compilation and about a tenth of a second. */
ce_status ce_device_benchmark(ce_engine *, unsigned index, double *rate, ce_error *);

typedef struct {
    unsigned queues, buffers;
} ce_limits;

/* How many more of each the device can make, up to 1024 and 4096, or to lower caps that are not 0.
 * All are released again. The engine logs a warning when it later keeps nine tenths of that many
 * buffers. */
ce_limits ce_device_probe(ce_engine *, unsigned index, ce_limits caps);

double ce_now(void);         /* monotonic seconds */
unsigned ce_cpu_count(void); /* that this process may use, by its affinity and its cgroup's quota */

/* Programs */

typedef struct {
    const char *name;    /* for messages */
    const char *source;  /* OpenCL C 1.2. CE_CPU is 1 on a CPU, CE_POCL under PoCL; else 0 */
    const char *options; /* for the compiler */
    ce_mask devices;     /* where it is built, in parallel; launching it elsewhere is an error */
    const char *path;    /* of a file to read, in place of `source` */

    /* From ce_program_binary, or the driver's own. Where it does not load, the source is built. */
    const void *binary;
    size_t binary_size;

    /* Keep it in `cache_dir` on PoCL too. It then loads without being preprocessed, but the first
     * build compiles all of its kernels, where PoCL's own cache compiles only those that run. */
    bool cache_pocl;
} ce_program_params;

ce_status ce_program_create(ce_program **out, ce_engine *, const ce_program_params *, ce_error *);
void ce_program_destroy(ce_program **);

/* The names of its kernels on that device, with semicolons between. The caller frees `*names`. */
ce_status ce_program_kernels(ce_program *, unsigned device, char **names, ce_error *);

/* For that kind of device and that driver only. The caller frees `*bytes`. */
ce_status ce_program_binary(ce_program *, unsigned device, void **bytes, size_t *size, ce_error *);

/* Buffers */

enum {
    CE_ALIGN = 128, /* of the engine's buffers, and of tables, scratch and copied windows */
    CE_SLACK = 128, /* bytes past any of those that a kernel may read, and must not rely on */
};

typedef struct {
    size_t size;
    void *host;   /* borrowed memory. NULL: from the engine's pools, and not cleared */
    ce_mask near; /* a device that will probably use it: the memory is pinned if that helps there */
    enum {
        CE_STREAMED, /* each band copies the windows that it names */
        CE_CACHED,   /* read-only; stays on each device until ce_buffer_data(CE_OUT) */
        CE_RESIDENT, /* stays on the device that wrote it until ce_buffer_data; see `follows` */
        CE_PRIVATE,  /* each device has its own, zeroed at first use, and the host has none. The
                      * bands that use it on one device run one after another */
    } life;
    const char *name; /* for messages; must outlive the buffer */
} ce_buffer_params;

typedef enum { CE_IN = 1, CE_OUT = 2, CE_INOUT = 3 } ce_access;

/* Pooled buffers are cheap enough to create for every job. */
ce_status ce_buffer_create(ce_buffer **out, ce_engine *, const ce_buffer_params *, ce_error *);
void ce_buffer_destroy(ce_buffer **);

/* The host's copy, whose address never changes. No job may be writing the bytes that the caller
 * uses. NULL for a private buffer, and for a resident one that was lost with its device. */
void *ce_buffer_data(ce_buffer *, ce_access);

/* Counts memory that the caller has taken, or given back, towards `host_memory`. The engine never
 * refuses memory for that limit: the caller decides how much work there is. */
void ce_memory_charge(ce_engine *, ptrdiff_t change);

/* Bytes of host memory now. Each idle figure is part of the one before it. */
typedef struct {
    size_t pooled, pooled_idle; /* buffers, and the scratch of devices that share memory */
    size_t pinned, pinned_idle;
    size_t charged; /* by the caller, and for what a CPU device holds outside the pools */
} ce_memory_stats;

ce_memory_stats ce_memory_get_stats(ce_engine *);

/* Jobs */

/* Rows [begin, end) of one job. Both are 0 for a job with no rows. */
typedef struct {
    void *user;
    size_t begin, end;
} ce_item;

/* Start from zero. Any number of jobs may share one, and it stays cancelled. */
typedef struct {
    int cancelled; /* use ce_cancel and ce_cancelled */
} ce_cancellation;

/* A job has `record` or `host`. With neither it is a barrier. */
typedef struct {
    const char *kind;   /* names the speed model; must outlive the engine */
    size_t rows, grain; /* bands start at multiples of grain. No rows: the job is indivisible */
    double cost;        /* of the whole job, in any unit that is the same for all of its kind */
    size_t bytes;       /* device memory for the whole job, roughly; sizes bands and batches */

    /* If set, a band or batch costs at most this times the device's `power`, or is one grain. A job
     * that is cut for this goes to the back of the line after each band. */
    double band_cost;

    /* Runs on the device's thread, so it should be quick. It is called again, with other rows or
     * fewer items, if the band does not fit or fails. */
    void (*record)(ce_band *, const ce_item *items, size_t count);
    bool batch; /* `record` takes several whole jobs of this kind at once; otherwise count is 1 */
    ce_status (*host)(void *user); /* runs on a worker */

    /* Runs exactly once if ce_submit succeeded, on an engine thread, before any waiter wakes. The
     * error's status is CE_OK on success. After a device job it should be quick. */
    void (*done)(void *user, const ce_error *);
    void *user;

    ce_mask devices;      /* where it may run */
    bool each;            /* it runs whole on every one of those that is on when it is ready */
    ce_buffer *follows;   /* run where this resident buffer is, if it is on a device */
    ce_job *const *after; /* a failure of one of these fails this job */
    size_t after_count;
    const ce_cancellation *cancellation; /* optional; borrowed until `done` */
    ce_mask *ran_on; /* optional: gains each device that finishes a band, before `done` */
} ce_job_params;

/* A job with `after`, or submitted from `host` or `done`, is a continuation: it is never refused
 * as CE_BUSY, and goes before jobs that start new work, though not for ever. `out` may be NULL. */
ce_status ce_submit(ce_job **out, ce_engine *, const ce_job_params *, ce_error *);
ce_status ce_wait(ce_job *, int timeout_ms, ce_error *); /* 0 polls, -1 waits for ever */
void ce_job_cancel(ce_job *);                            /* bands in flight still finish */
void ce_job_release(ce_job **);
ce_status ce_run(ce_engine *, const ce_job_params *, ce_error *); /* submits and waits */

/* As ce_job_cancel, for every job that has this cancellation, now or later. It calls no callback.
 */
void ce_cancel(ce_engine *, ce_cancellation *);
bool ce_cancelled(const ce_cancellation *); /* for a long host job to poll; false for NULL */

/* So far. Times are on the clock of ce_now, and 0 until they have come. */
typedef struct {
    double queued, start, end;
    double running, waiting; /* seconds with a band in flight or on a worker, and all the others */
    ce_mask devices;         /* that finished a band of it */
    uint64_t bands;
    size_t rows[CE_MAX_DEVICES];
} ce_job_stats;

ce_job_stats ce_job_get_stats(ce_job *);

typedef struct {
    unsigned device; /* CE_WORKERS for a host job */
    double seconds;  /* from now until it would be done, backlog included */
    bool trial;      /* its speed there is unknown or stale, so `seconds` is a guess: try it */
} ce_placement;

/* Where a job would finish first, so that its input can be prepared for that device. */
ce_status ce_place(ce_engine *, const ce_job_params *, ce_placement *out, ce_error *);

/* Recording. Nothing runs until `record` returns: then all uploads, the launches in order, and all
 * downloads. The first error sticks to the band, later calls do nothing, and nothing is enqueued.
 */

typedef struct {
    enum { CE_ARG_VALUE, CE_ARG_LOCAL, CE_ARG_MEMORY, CE_ARG_ARENA, CE_ARG_BASE } kind;
    unsigned slot;
    const void *value;
    size_t size;
    size_t pitch; /* of a window: the bytes from row to row, as the kernel sees them */
    const char *name;
} ce_arg;

/* If a launch's arguments have names, the kernel takes those that it declares, in any order. */
static inline ce_arg ce_named(const char *name, ce_arg arg)
{
    arg.name = name;
    return arg;
}

#define CE_VALUE(x) ((ce_arg){ .kind = CE_ARG_VALUE, .value = &(x), .size = sizeof(x) })
#define CE_LOCAL(bytes) ((ce_arg){ .kind = CE_ARG_LOCAL, .size = (bytes) })
#define CE_ARENA ((ce_arg){ .kind = CE_ARG_ARENA })
#define CE_ARGS(...) \
    (const ce_arg[]){ __VA_ARGS__ }, sizeof((ce_arg[]){ __VA_ARGS__ }) / sizeof(ce_arg)

/* A rectangle of a buffer: `rows` runs of `bytes`, `pitch` apart. No rows means one. */
typedef struct {
    size_t offset, bytes, rows, pitch;
} ce_region;

/* Each of these three is a kernel argument that points to its first byte.
 *
 * A window's address and pitch are multiples of 16 if the region's offset and pitch are. Bytes of
 * a CE_OUT window that no kernel writes become undefined. Naming the same region again gives the
 * same window; otherwise a window that is written must not overlap another. Two that are written
 * and overlap are CE_INVALID, also in neighbouring bands of a job. */
ce_arg ce_window(ce_band *, ce_buffer *, ce_region, ce_access);
ce_arg ce_scratch(ce_band *, size_t bytes); /* not cleared, never transferred */

/* Zeroed memory to fill through `*host` until `record` returns; kernels may also write to it. All
 * of a band's tables go up in one transfer. `*host` is NULL after an error. */
ce_arg ce_table(ce_band *, size_t bytes, void **host);

/* OpenCL 1.2 has no pointers in tables, so a kernel that serves a batch takes CE_ARENA, and finds
 * each window, scratch or table at this offset from it. */
uint64_t ce_offset(ce_band *, ce_arg);

/* A window of a buffer that stays on the device is copied within the device, unless it starts the
 * buffer and is passed as itself. This never copies: it gives the memory that holds the window, as
 * an argument, and the window's offset in it. A band that writes a window so may not also copy it.
 */
ce_arg ce_base(ce_band *, ce_arg window, uint64_t *offset);

/* Unused dimensions are 0, and an all-zero range launches nothing. With no local size the driver
 * chooses one. Give one on hot paths: CPU drivers compile once for each. */
typedef struct {
    size_t global[3], local[3];
    size_t offset[3]; /* of the global ids */
} ce_range;

/* For a range whose `global` counts work-groups, and not items. */
static inline ce_range ce_grid(ce_range range)
{
    for (int i = 0; i < 3; i++)
        range.global[i] *= range.local[i] ? range.local[i] : 1;
    return range;
}

void ce_launch(ce_band *, ce_program *, const char *kernel, ce_range, const ce_arg *, size_t count);

/* Raw OpenCL, in turn with the launches. After `record` has returned, `enqueue` gets the lane's
 * cl_command_queue and a cl_mem for each of up to 16 windows, scratch or tables. It returns an
 * OpenCL code. `name` is for traces and errors. If it has run, a failed band is not run again. */
typedef int ce_native_fn(void *user, void *queue, void *const *memories);
void ce_native(ce_band *, const char *name, ce_native_fn *enqueue, void *user, const ce_arg *,
               size_t count);

void ce_band_fail(ce_band *, ce_status, const char *text);
const ce_device_info *ce_band_device(const ce_band *);

CE_END_API

#endif
