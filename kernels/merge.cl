// Finds what a device has changed in its working copy of a buffer, and carries that into the buffer.
//
// Before this text come the element type T, its signed and floating forms Signed and Real where they are needed, and
// COMBINER, a jcl::protocol::Combiner. With a combiner, an element has changed if it is not IDENTITY. Without one, it
// has changed if it differs from the buffer's old contents.
//
// A work-item handles a *lane*: 32 elements that lie 32 apart, so that neighbouring work-items read neighbouring
// elements. A *record* holds changes for another device: two counters, then three words for each lane with changes (its
// number, a bit for each changed element, and the place of its first value), and at `valuesAt` the values.
//
// Each pointer comes with an offset in bytes. jcl/executor/MergeProgram.cpp has the same kernels for a CPU.

#define AT(type, pointer) ((global type*)(pointer + pointer##At))
#define POINTER(name) global char *name, ulong name##At

#if COMBINER == 0
#define AND_OLD , POINTER(old)
#define REFERENCE(i) AT(T, old)[i]
#else
#define AND_OLD
#define REFERENCE(i) ((T)IDENTITY)
#endif

#if WIDTH == 16
#define DIFFERS(one, other) any((one) != (other))
#else
#define DIFFERS(one, other) ((one) != (other))
#endif

#define CONVERT_(type, value) as_##type(value)
#define CONVERT(type, value) CONVERT_(type, value)

T combine(T old, T part) {
#if COMBINER == 0
    return part;
#elif COMBINER == 1
    return old + part;
#elif COMBINER == 2
    return CONVERT(T, CONVERT(Real, old) + CONVERT(Real, part));
#elif COMBINER == 3
    return min((Signed)old, (Signed)part);
#elif COMBINER == 4
    return max((Signed)old, (Signed)part);
#elif COMBINER == 5
    return min(old, part);
#elif COMBINER == 6
    return max(old, part);
#elif COMBINER == 7
    return old & part;
#elif COMBINER == 8
    return old | part;
#else
    return old ^ part;
#endif
}

ulong elementOf(ulong lane, uint k) { return lane / 32 * 1024 + k * 32 + lane % 32; }

#define FIND_CHANGES(changes, lane)                                                                                    \
    if (elementOf(lane, 31) < elements) {                                                                              \
        _Pragma("unroll") for (uint k = 0; k < 32; ++k) changes |=                                                     \
            (uint)DIFFERS(AT(T, copy)[elementOf(lane, k)], REFERENCE(elementOf(lane, k))) << k;                        \
    } else {                                                                                                           \
        for (uint k = 0; elementOf(lane, k) < elements; ++k)                                                           \
            changes |= (uint)DIFFERS(AT(T, copy)[elementOf(lane, k)], REFERENCE(elementOf(lane, k))) << k;             \
    }

// Adds up, for each block, its changed elements and the lanes that have any. A work-group lies in one block.
kernel void jcl_count_changes(ulong elements, ulong blockElements, POINTER(counts), POINTER(copy) AND_OLD) {
    local uint sums; // the elements in the low half, the lanes in the high half
    if (get_local_id(0) == 0)
        sums = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const ulong lane = get_global_id(0);
    uint changes = 0;
    FIND_CHANGES(changes, lane)
    if (changes != 0)
        atomic_add(&sums, popcount(changes) + (1 << 16));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0 && sums != 0) {
        global uint* own = AT(uint, counts) + 2 * (elementOf(lane, 0) / blockElements);
        atomic_add(own, sums & 0xFFFF);
        atomic_add(own + 1, sums >> 16);
    }
}

// The record's counters must be 0.
kernel void jcl_pack_changes(ulong elements, ulong valuesAt, POINTER(record), POINTER(copy) AND_OLD) {
    const ulong lane = get_global_id(0);
    uint changes = 0;
    FIND_CHANGES(changes, lane)
    if (changes == 0)
        return;
    global uint* words = AT(uint, record);
    const uint first = atomic_add(words, popcount(changes));
    vstore3((uint3)((uint)lane, changes, first), atomic_inc(words + 1), words + 2);
    global T* value = (global T*)(record + recordAt + valuesAt) + first;
    for (uint k = 0; k < 32; ++k) {
        if (changes >> k & 1)
            *value++ = AT(T, copy)[elementOf(lane, k)];
    }
}

kernel void jcl_apply_changes(ulong lanes, ulong valuesAt, POINTER(record), POINTER(target)) {
    if (get_global_id(0) >= lanes)
        return;
    const uint3 lane = vload3(get_global_id(0), AT(uint, record) + 2);
    global const T* value = (global const T*)(record + recordAt + valuesAt) + lane.z;
    for (uint k = 0; k < 32; ++k) {
        global T* element = AT(T, target) + elementOf(lane.x, k);
        if (lane.y >> k & 1)
            *element = combine(*element, *value++);
    }
}

#if COMBINER != 0
// Combines a copy with the buffer on the same device, which needs no record.
kernel void jcl_combine_copy(ulong elements, POINTER(copy), POINTER(target)) {
    const ulong i = get_global_id(0);
    if (i < elements && AT(T, copy)[i] != (T)IDENTITY)
        AT(T, target)[i] = combine(AT(T, target)[i], AT(T, copy)[i]);
}
#endif
