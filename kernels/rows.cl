// The planner's kernels on rows. A row is one copy of all the reduction objects. JCL_EACH(F) is F(0) F(1) and so on,
// for each object. A work-item handles one slot of each object in one row; surplus work-items do nothing.

#define JCL_PLACE_IN_ROWS(count)                                                                                       \
    const ulong row = get_global_id(0) / JCL_MOST_SLOTS;                                                               \
    const ulong slot = get_global_id(0) % JCL_MOST_SLOTS;                                                              \
    if (row >= count)                                                                                                  \
    return

#define JCL_CLEAR(k)                                                                                                   \
    if (slot < JCL_SLOTS_##k)                                                                                          \
        jcl_in_row_##k(rows, row)[slot] = jcl_identity_##k();

kernel void jcl_clear(global char* rows, ulong count) {
    JCL_PLACE_IN_ROWS(count);
    JCL_EACH(JCL_CLEAR)
}

#define JCL_MERGE(k)                                                                                                   \
    if (slot < JCL_SLOTS_##k)                                                                                          \
        jcl_in_row_##k(into, row)[slot] =                                                                              \
            jcl_gather_##k(jcl_in_row_##k(into, row)[slot], from, first + row, end, count, slot);

// Merges the rows [first, end) of `from` into the first `count` rows of `into`, round-robin.
kernel void jcl_merge(global char* into, global char* from, ulong count, ulong first, ulong end) {
    JCL_PLACE_IN_ROWS(count);
    JCL_EACH(JCL_MERGE)
}

#define JCL_RESULT(k) , global jcl_result_##k* result_##k
#define JCL_ACCUMULATES(k) , ulong accumulates_##k
#define JCL_FINISH(k)                                                                                                  \
    if (slot < JCL_SLOTS_##k) {                                                                                        \
        jcl_slot_##k all = jcl_gather_##k(jcl_in_row_##k(rows, 0)[slot], rows, 1, count, 1, slot);                     \
        if (accumulates_##k)                                                                                           \
            all = jcl_combine_##k(jcl_restore_##k(result_##k[slot]), all);                                             \
        result_##k[slot] = jcl_narrow_##k(all);                                                                        \
    }

kernel void jcl_finish(global char* rows JCL_EACH(JCL_RESULT), ulong count JCL_EACH(JCL_ACCUMULATES)) {
    JCL_PLACE_IN_ROWS(1);
    JCL_EACH(JCL_FINISH)
}
