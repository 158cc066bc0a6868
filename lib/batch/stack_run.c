#include "lib/batch/stack_run.h"

#include "lib/batch/prefetch.h"
#include "lib/cpu/owners.h"
#include "lib/tiers/configs.h"

enum {
    MOST_SHAPES = 1024, /* places in the table of shapes; a power of two */
    SIZE_BITS = 10,     /* of each of m, n and k in a key */
    RING = UINT8_MAX + 1,
    TURN = 64,          /* items that are looked up before they run */
    WAITING = 160,      /* items that stay in the ring after a turn, if the stack is prefetched */
    LINK_DISTANCE = 3,  /* items of its own shape by which a kernel prefetches ahead */
    LINKED_SHAPES = 16, /* with more, too few of those are in the ring for link_item to pay */
    /* Of an item's A and B. A smaller one is prefetched at once in less time than a link takes. */
    LINKED_BYTES = 1024,
};

/* A place in the table of the shapes that this task has met. */
typedef struct {
    uint32_t key;   /* from key_of; 0 if the place is empty */
    uint8_t latest; /* the place in the ring of its latest item */
    xd_slot_t *slot;
} known_shape_t;

/* An item that has been looked up, and waits in the ring. */
typedef struct {
    const xd_gemm_item_t *item;
    xd_slot_t *slot;
    xd_call_fn *entry;
    /* Places in the ring of items of its shape: the previous one, and the one that its kernel is to
     * prefetch, or its own place for none. */
    uint8_t previous, later;
    bool generated;  /* `entry` is a generated function, which reads no size or slot from its config
                      */
    bool prefetched; /* it is the `later` of another */
} ready_t;

/* One task's state. */
typedef struct {
    const xd_stack_t *stack;
    xd_gemm_config_t config; /* it takes each item's sizes and slot in turn */
    xd_operands_t bases;
    int64_t size, c_size; /* of an element of A and B, and of C */
    int ahead;            /* how many items ahead it prefetches; 0 for none */
    bool to_l2;           /* for xd_prefetch_block */
    int tiny_bytes;       /* that it prefetches of every A and B, or 0 to go by their sizes */
    int shift;            /* a hash >> shift is a place in `shapes` */
    uint32_t mask;        /* the last place that is in use */
    uint32_t shape_count;
    xd_operands_t pair[2]; /* an item, and the one that its kernel prefetches */
    xd_batch_t batch_of_pair;
    known_shape_t shapes[MOST_SHAPES];
    ready_t ring[RING]; /* item number i of the task has place i % RING */
} task_t;

xd_gemm_config_t xd_stack_config(const xd_stack_t *stack) {
    xd_gemm_config_t config = xd_config(&stack->shape, stack->registry, stack->chain, NULL);
    xd_set_epilogue_values(&config, stack->desc);
    return config;
}

/* 0 for an item that is too large for the table, and whose look-up in the registry costs little
 * beside its product. */
XD_INLINE uint32_t key_of(const xd_gemm_item_t *item) {
    const uint32_t m = (uint32_t)item->m, n = (uint32_t)item->n, k = (uint32_t)item->k;
    return (m | n | k) >> SIZE_BITS ? 0 : ((1U << SIZE_BITS | m) << SIZE_BITS | n) << SIZE_BITS | k;
}

/* Reports a use of the item's shape to the registry. xd_note_stacked cannot fail here, since a
 * pinned tier accepted every shape when the items were checked. */
__attribute__((noinline)) static void count_use(task_t *task, const xd_gemm_item_t *item,
                                                xd_slot_t *slot) {
    xd_set_item_sizes(&task->config.shape, item);
    xd_config_state(&task->config)->slot = slot;
    xd_note_stacked(&task->config, 1);
}

/* Asks the registry for the slot of a shape that is not in the table. If the shape is hot enough to
 * have one, this keeps it at `place`, if there is room. */
__attribute__((noinline)) static xd_slot_t *add_shape(task_t *task, const xd_gemm_item_t *item,
                                                      known_shape_t *place) {
    const xd_stack_t *stack = task->stack;
    const xd_gemm_shape_t shape = xd_item_shape(stack->shape, item);
    const xd_gemm_config_t config = xd_config_one_shot(stack->registry, stack->chain, &shape, 1);
    xd_slot_t *slot = xd_config_slot(&config);
    if (slot && key_of(item) && task->shape_count <= task->mask / 4 * 3) {
        *place = (known_shape_t){key_of(item), .slot = slot};
        task->shape_count++;
    }
    return slot;
}

/* The place of the item's shape in the table, or the empty one where it belongs. */
XD_INLINE known_shape_t *find_place(task_t *task, const xd_gemm_item_t *item) {
    const uint32_t key = key_of(item);
    uint32_t at = key * 0x9e3779b1 >> task->shift;
    while (task->shapes[at].key != key && task->shapes[at].key)
        at = (at + 1) & task->mask;
    return &task->shapes[at];
}

/* Finds the slot of an item, and counts the use if the shape is still warming up. */
XD_INLINE xd_slot_t *find_slot(task_t *task, const xd_gemm_item_t *item, known_shape_t *known) {
    xd_slot_t *slot = known->key ? known->slot : add_shape(task, item, known);
    if (!slot || xd_slot_is_counting(slot))
        count_use(task, item, slot);
    return slot;
}

XD_INLINE xd_operands_t operands_of(const task_t *task, const xd_gemm_item_t *item) {
    const xd_operands_t *bases = &task->bases;
    return (xd_operands_t){xd_pointer((uintptr_t)bases->a + (uintptr_t)(item->a * task->size)),
                           xd_pointer((uintptr_t)bases->b + (uintptr_t)(item->b * task->size)),
                           xd_pointer((uintptr_t)bases->c + (uintptr_t)(item->c * task->c_size))};
}

XD_INLINE int64_t bytes_of_a_and_b(const task_t *task, const xd_gemm_item_t *item) {
    return xd_min(INT32_MAX, ((int64_t)item->m + item->n) * item->k) * task->size;
}

/* Sample number `index` of XD_FOOTPRINT_SAMPLES, which are spread evenly over the stack. */
static const xd_gemm_item_t *sampled_item(const xd_stack_t *stack, int index) {
    return &stack->items[stack->count / XD_FOOTPRINT_SAMPLES * index];
}

/* Judges by the offsets of a few items whether the stack's operands fit the cache. */
static int choose_prefetch_distance(const task_t *task) {
    const xd_stack_t *stack = task->stack;
    const xd_prefetch_rule_t rule = xd_stack_rule;
    if (stack->count < XD_FOOTPRINT_SAMPLES)
        return 0;
    xd_range_t a = XD_EMPTY_RANGE, b = XD_EMPTY_RANGE;
    int64_t bytes = 0;
    for (int i = 0; i < XD_FOOTPRINT_SAMPLES; i++) {
        const xd_gemm_item_t *item = sampled_item(stack, i);
        xd_widen_range(&a, (uint64_t)item->a);
        xd_widen_range(&b, (uint64_t)item->b);
        bytes += bytes_of_a_and_b(task, item) / XD_FOOTPRINT_SAMPLES;
    }
    const bool cached = bytes * xd_min(stack->count, rule.cached) <= rule.cached ||
                        a.high - a.low + b.high - b.low <= (uint64_t)(rule.cached / task->size);
    return cached ? 0 : xd_prefetch_distance(rule, bytes);
}

/* Loops over the lines of each block end in a mispredicted branch, which takes longer than a tiny
 * product. So if the sampled blocks are all tiny, this returns the bytes of the largest. */
static int choose_tiny_bytes(const task_t *task) {
    enum { TINY_BLOCK = 6 * XD_CACHE_LINE };
    const xd_stack_t *stack = task->stack;
    int64_t elements = 0;
    for (int i = 0; i < XD_FOOTPRINT_SAMPLES; i++) {
        const xd_gemm_item_t *item = sampled_item(stack, i);
        elements = xd_max(elements, xd_max(item->m, item->n) * item->k);
    }
    return elements <= TINY_BLOCK / task->size ? (int)(elements * task->size) : 0;
}

static void begin_task(task_t *task, const xd_stack_t *stack) {
    task->stack = stack;
    task->bases = stack->bases;
    task->config = xd_stack_config(stack);
    task->size = xd_element_size(&task->config, XD_OPERAND_A);
    task->c_size = xd_element_size(&task->config, XD_OPERAND_C);
    task->batch_of_pair = xd_batch_of(&task->config, task->pair, XD_COUNT(task->pair));
    task->ahead = choose_prefetch_distance(task);
    task->tiny_bytes = task->ahead ? choose_tiny_bytes(task) : 0;
    task->to_l2 = task->ahead && xd_cpu_core().fetches_to_l2;
    /* A short stack clears only a part of the table. */
    uint32_t places = 4;
    while (places < MOST_SHAPES && places / 2 < stack->count)
        places *= 2;
    task->shift = 32 - __builtin_ctz(places);
    task->mask = places - 1;
    task->shape_count = 0;
    memset(task->shapes, 0, places * sizeof *task->shapes);
}

XD_INLINE const xd_kernel_t *kernel_of(const task_t *task, const xd_slot_t *slot) {
    return slot ? xd_slot_cpu_kernel(slot) : &task->stack->chain->fallback.kernel;
}

/* A generated kernel spreads its prefetches through its work, but can prefetch only an item of its
 * own shape. So this leaves the item at place `at` to an earlier one of that shape, if one is among
 * the `waiting` items before it, and far enough back. */
XD_INLINE void link_item(task_t *task, known_shape_t *known, uint8_t at, int64_t waiting) {
    ready_t *ring = task->ring;
    uint8_t from = at;
    int distance = 0;
    ring[at].previous = known->latest;
    known->latest = at;
    for (int step = 0; step < LINK_DISTANCE; step++) {
        const uint8_t previous = ring[from].previous;
        const int further = (uint8_t)(at - previous);
        if (further <= distance || further > waiting || ring[previous].slot != ring[at].slot)
            break;
        from = previous;
        distance = further;
    }
    if (distance < task->ahead || ring[from].later != from)
        return;
    ring[from].later = at;
    ring[at].prefetched = true;
}

XD_INLINE void look_up(task_t *task, const xd_gemm_item_t *item, uint8_t at, int64_t waiting,
                       const bool prefetches) {
    known_shape_t *known = find_place(task, item);
    xd_slot_t *slot = find_slot(task, item, known);
    const xd_kernel_t *kernel = kernel_of(task, slot);
    ready_t *ready = &task->ring[at];
    ready->item = item;
    ready->slot = slot;
    ready->entry = xd_serial_entry(kernel);
    ready->generated = (xd_entry_fn *)ready->entry == xd_entry_point(kernel, XD_ENTRY_UNMAPPED);
    if (!prefetches)
        return;
    ready->previous = ready->later = at;
    ready->prefetched = false;
    if (task->shape_count > LINKED_SHAPES || bytes_of_a_and_b(task, item) < LINKED_BYTES)
        return;
    xd_slot_want_entry(slot, XD_ENTRY_PREFETCHING);
    if (ready->generated && xd_entry_point(kernel, XD_ENTRY_PREFETCHING))
        link_item(task, known, at, waiting);
}

XD_INLINE void run_item(task_t *task, uint8_t at, const bool prefetches) {
    const ready_t *ready = &task->ring[at];
    const bool linked = prefetches && ready->later != at;
    if (linked || !ready->generated) {
        xd_set_item_sizes(&task->config.shape, ready->item);
        xd_config_state(&task->config)->slot = ready->slot;
    }
    const xd_operands_t x = operands_of(task, ready->item);
    const xd_running_t running = xd_begin_uses(ready->slot, 1);
    if (linked) {
        task->pair[0] = x;
        task->pair[1] = operands_of(task, task->ring[ready->later].item);
        xd_run_items(kernel_of(task, ready->slot), &task->batch_of_pair, 0, 1, 1);
    } else {
        ready->entry(&task->config, x.a, x.b, x.c);
    }
    xd_end_uses(ready->slot, running);
}

XD_INLINE void prefetch_item(const task_t *task, const xd_gemm_item_t *item) {
    const xd_operands_t x = operands_of(task, item);
    if (task->tiny_bytes) {
        xd_prefetch_block(x.a, task->tiny_bytes, task->to_l2);
        xd_prefetch_block(x.b, task->tiny_bytes, task->to_l2);
    } else {
        xd_prefetch_inputs(x, item->m, item->n, item->k, task->size, task->to_l2);
    }
}

/* The jump to an item's kernel is mostly mispredicted. So the items of a turn are looked up first,
 * and the processor then learns the target of each jump from one load that hits L1. An `owner` with
 * a count of 0 stands for the only task. */
XD_INLINE void run_turns(task_t *task, xd_owner_t owner, const bool prefetches) {
    const int64_t kept = prefetches ? WAITING : 0;
    int64_t added = 0, run = 0;
    for (const xd_gemm_item_t *item = task->stack->items, *end = item + task->stack->count;
         item < end;) {
        for (; item < end && added - run < kept + TURN; item++)
            if (owner.count == 0 || xd_owns(owner, (uintptr_t)operands_of(task, item).c)) {
                look_up(task, item, (uint8_t)added, added - run, prefetches);
                added++;
            }
        const int64_t last = item < end ? added - kept : added;
        for (uintptr_t unread = (uintptr_t)item; run < last; run++, unread += sizeof *item) {
            const ready_t *coming = &task->ring[(uint8_t)(run + task->ahead)];
            if (prefetches && run + task->ahead < added && !coming->prefetched)
                prefetch_item(task, coming->item);
            __builtin_prefetch(xd_pointer(unread));
            run_item(task, (uint8_t)run, prefetches);
        }
    }
    if (run > 0)
        xd_set_last_tier(kernel_of(task, task->ring[(uint8_t)(run - 1)].slot)->tier->name);
}

void xd_stack_run(const void *job, int tid, int ntasks) {
    const xd_owner_t owner = ntasks > 1 ? xd_owner(tid, ntasks) : (xd_owner_t){0};
    task_t task;
    begin_task(&task, job);
    if (task.ahead)
        run_turns(&task, owner, true);
    else
        run_turns(&task, owner, false);
}
