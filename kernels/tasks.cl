/* One launch serves a table of tasks, each with its own run of work-groups. The host's half is
 * imaging/ops/tasks.h. */

#define TASK_KERNEL(name, group_size)                                         \
    kernel __attribute__((reqd_work_group_size(group_size, 1, 1))) void name( \
        global uchar *arena, ulong task_table, ulong first_groups, uint task_count)

#define INLINE static inline __attribute__((always_inline))
#define AT(type, offset) ((global type *)(arena + (offset)))

/* Declares `task`, and `group`: which of that task's work-groups this is. */
#define FIND_GIVEN_TASK(type)                                                \
    const uint task_index = find_task(AT(uint, first_groups), task_count);   \
    const uint group = get_group_id(0) - AT(uint, first_groups)[task_index]; \
    global type *const task = AT(type, task_table) + task_index

/* Also lets a CPU's driver be made to compile the kernel, by a launch with no tasks. Not for groups
 * of several items that meet at barriers: PoCL miscompiles a return before those. */
#define FIND_TASK(type)        \
    if (CE_CPU && !task_count) \
        return;                \
    FIND_GIVEN_TASK(type)

static uint find_task(global const uint *first_groups, uint count)
{
    uint low = 0;
    while (count > 1) {
        const uint lower_half = count / 2;
        low += first_groups[low + lower_half] <= get_group_id(0) ? lower_half : 0;
        count -= lower_half;
    }
    return low;
}
