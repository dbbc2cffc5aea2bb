// Work-item functions, barriers, fences and address spaces.

@plain
uint get_work_dim();
size_t get_global_size(uint dimension);
size_t get_global_id(uint dimension);
size_t get_local_size(uint dimension);
size_t get_local_id(uint dimension);
size_t get_num_groups(uint dimension);
size_t get_group_id(uint dimension);
size_t get_global_offset(uint dimension);

void barrier(cl_mem_fence_flags flags);

void __clift_fence();

// A group runs on one thread, so local memory needs no fence.
@each fence = mem_fence | read_mem_fence | write_mem_fence
void $fence(cl_mem_fence_flags flags) {
    if (flags & ~CLK_LOCAL_MEM_FENCE) __clift_fence();
}

// The hardware's own prefetchers do better than a hint from each work-item.
@for numbers
void prefetch(const global $T *p, size_t count) {}

@since 200
size_t get_enqueued_local_size(uint dimension);
void work_group_barrier(cl_mem_fence_flags flags);
void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope);

size_t get_global_linear_id() {
    size_t row = (get_global_id(2) - get_global_offset(2)) * get_global_size(1) + get_global_id(1) - get_global_offset(1);
    return row * get_global_size(0) + get_global_id(0) - get_global_offset(0);
}

size_t get_local_linear_id() {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

size_t __clift_group_items() { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

// The overloads say `void`; see `Builtin::keeps_pointee`.
global void *to_global(const volatile generic void *p);
local void *to_local(const volatile generic void *p);
private void *to_private(const volatile generic void *p);

cl_mem_fence_flags get_fence(const volatile generic void *p) {
    return to_local(p) ? CLK_LOCAL_MEM_FENCE : to_private(p) ? 0 : CLK_GLOBAL_MEM_FENCE;
}

void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    if (order != memory_order_relaxed && scope > memory_scope_work_group) mem_fence(flags);
}
