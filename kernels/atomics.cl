// Ways to combine `value` into the slot at `place` of reduction object k, which other work-items may be changing too.

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

#define JCL_BY_ADD(k, space, place, value, lock) atomic_add(place, value)
#define JCL_BY_MIN(k, space, place, value, lock) atomic_min(place, value)
#define JCL_BY_MAX(k, space, place, value, lock) atomic_max(place, value)

// A 64-bit sum made of 32-bit atomics, which are faster and which every device has.
#define JCL_BY_HALVES(k, space, place, value, lock)                                                                    \
    {                                                                                                                  \
        const uint low = (uint)value;                                                                                  \
        const uint high = (uint)((ulong)value >> 32) + (atomic_add((space uint*)place, low) > ~low);                   \
        if (high != 0)                                                                                                 \
            atomic_add((space uint*)place + 1, high);                                                                  \
    }

#define JCL_BY_SWAP(k, space, place, value, Bits, swap)                                                                \
    {                                                                                                                  \
        union {                                                                                                        \
            Bits bits;                                                                                                 \
            jcl_slot_##k slot;                                                                                         \
        } before, after;                                                                                               \
        Bits found = *(volatile space Bits*)place;                                                                     \
        do {                                                                                                           \
            before.bits = after.bits = found;                                                                          \
            after.slot = jcl_combine_##k(before.slot, value);                                                          \
            if (after.bits != before.bits)                                                                             \
                found = swap((volatile space Bits*)place, before.bits, after.bits);                                    \
        } while (found != before.bits);                                                                                \
    }
#define JCL_BY_SWAP32(k, space, place, value, lock) JCL_BY_SWAP(k, space, place, value, uint, atomic_cmpxchg)
#define JCL_BY_SWAP64(k, space, place, value, lock) JCL_BY_SWAP(k, space, place, value, ulong, atom_cmpxchg)

// Only within a work-group. Work-items may run in lockstep, so the holder must unlock inside the loop; `done` is
// volatile to keep the compiler from moving the unlock after the loop.
#define JCL_BY_LOCK(k, space, place, value, lock)                                                                      \
    for (volatile bool done = false; !done;) {                                                                         \
        if (atomic_xchg(lock, 1) == 0) {                                                                               \
            mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);                                                     \
            *(volatile space jcl_slot_##k*)place = jcl_combine_##k(*(volatile space jcl_slot_##k*)place, value);       \
            mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);                                                     \
            atomic_xchg(lock, 0);                                                                                      \
            done = true;                                                                                               \
        }                                                                                                              \
    }
