// The kernel of a jcl::Reduction: a fixed number of work-items go through the elements from jcl_begin up to jcl_end.
// The user's parameters are in scope, so every other name has JCL's prefix.

#define JCL_DECLARE(k) JCL_DECLARE_##k
#define JCL_OPEN(k)                                                                                                    \
    struct jcl_handle_##k jcl_handle_##k = {&jcl_self, jcl_memory_##k};                                                \
    const JCL_OBJECT_##k jcl_passed_##k = {&jcl_handle_##k};                                                           \
    jcl_open_##k(&jcl_self, jcl_memory_##k);
#define JCL_BEFORE(k) JCL_BEFORE_##k
#define JCL_AFTER(k) JCL_AFTER_##k
#define JCL_SETTLE(k) JCL_SETTLE_##k
#define JCL_CACHE(k)                                                                                                   \
    local uint jcl_cache_##k[(JCL_CACHED_BYTES_##k + 3) / 4] __attribute__((aligned(128)));                            \
    jcl_fill_cache(jcl_cache_##k, (global const uint*)JCL_CACHED_##k, JCL_CACHED_BYTES_##k);
#define JCL_CLOSE(k) jcl_close_##k(&jcl_self, jcl_memory_##k);

JCL_INLINE void jcl_fill_cache(local uint* cache, global const uint* words, uint bytes) {
    for (uint word = get_local_id(0); word < bytes / 4; word += get_local_size(0))
        cache[word] = words[word];
    for (uint byte = bytes / 4 * 4 + get_local_id(0); byte < bytes; byte += get_local_size(0))
        ((local uchar*)cache)[byte] = ((global const uchar*)words)[byte];
}

// The offset is always 0, but the compiler cannot tell. Otherwise it would load all of the cache before the first
// element, and run out of registers.
#if JCL_CACHES && !defined(JCL_CPU)
#define JCL_CACHED_ARGUMENT(k, i) (const local void*)(jcl_cache_##k + (uint)((i) >> 63) * 32)
#else
#define JCL_CACHED_ARGUMENT(k, i) JCL_CACHED_##k
#endif

kernel void JCL_KERNEL(JCL_PARAMETERS, ulong jcl_begin, ulong jcl_end, ulong jcl_rows) {
    jcl_worker jcl_self;
#if JCL_ROW_PER_ITEM || defined(JCL_CPU)
    jcl_self.row = (global char*)JCL_FIRST_OBJECT + get_global_id(0) * JCL_ROW_BYTES;
#else
    jcl_self.row = (global char*)JCL_FIRST_OBJECT + (uint)get_group_id(0) % (uint)jcl_rows * (ulong)JCL_ROW_BYTES;
#endif
    JCL_EACH(JCL_DECLARE)

#ifdef JCL_CPU // each work-item takes a contiguous run of elements
    JCL_EACH(JCL_OPEN)
    const ulong jcl_share = (jcl_end - jcl_begin + get_global_size(0) - 1) / get_global_size(0);
    const ulong jcl_first = jcl_begin + get_global_id(0) * jcl_share;
    const ulong jcl_last = jcl_first + jcl_share < jcl_end ? jcl_first + jcl_share : jcl_end;
    for (ulong jcl_base = jcl_first; jcl_base < jcl_last; jcl_base += JCL_LANES) {
        const ulong jcl_lanes = jcl_last - jcl_base < JCL_LANES ? jcl_last - jcl_base : JCL_LANES;
#pragma clang loop vectorize_width(16)
        for (ulong jcl_lane = 0; jcl_lane < jcl_lanes; ++jcl_lane) {
            jcl_self.lane = jcl_lane;
            JCL_EACH(JCL_BEFORE)
            JCL_STEP(jcl_base + jcl_lane);
            JCL_EACH(JCL_AFTER)
        }
        JCL_EACH(JCL_SETTLE)
    }

#else // adjacent work-items read adjacent elements, and an unrolled tile keeps several loads in flight
    local ulong16 jcl_tree[JCL_TREE_BYTES / 128];
    local int jcl_locks[JCL_LOCKS];
    jcl_self.lane = get_local_id(0);
    jcl_self.tree = (local char*)jcl_tree;
    jcl_self.locks = jcl_locks;
    const uint jcl_width = get_local_size(0);
    for (uint jcl_lock = jcl_self.lane; jcl_lock < JCL_LOCKS; jcl_lock += jcl_width)
        jcl_locks[jcl_lock] = 0;
    #if JCL_CACHES
    JCL_EACH_CACHED(JCL_CACHE)
#endif
    JCL_EACH(JCL_OPEN)
    barrier(CLK_LOCAL_MEM_FENCE);

    const ulong jcl_stride = get_global_size(0);
    ulong jcl_rest = jcl_begin;
#if JCL_UNROLLED > 1
    for (; jcl_rest + JCL_UNROLLED * jcl_stride <= jcl_end; jcl_rest += JCL_UNROLLED * jcl_stride) {
        const ulong jcl_base = jcl_rest + get_group_id(0) * jcl_width * JCL_UNROLLED + jcl_self.lane;
#pragma unroll
        for (uint jcl_turn = 0; jcl_turn < JCL_UNROLLED; ++jcl_turn)
            JCL_STEP(jcl_base + jcl_turn * jcl_width);
    }
#endif
    for (ulong jcl_index = jcl_rest + get_global_id(0); jcl_index < jcl_end; jcl_index += jcl_stride)
        JCL_STEP(jcl_index);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif

    JCL_EACH(JCL_CLOSE)
}
