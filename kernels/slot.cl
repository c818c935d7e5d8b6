// The slots of one reduction object. The generator replaces each $ with the object's number.
//
// jcl_value_$ is the type that is folded in, jcl_slot_$ the type that a copy keeps, and jcl_result_$ the buffer's type.
// jcl_widen_$ converts the first to the second, jcl_narrow_$ the second to the third, and jcl_restore_$ back.

#if JCL_KIND_$ == JCL_NUMBER

typedef JCL_KEPT_$ jcl_slot_$;
JCL_INLINE jcl_slot_$ jcl_identity_$(void) { return JCL_IDENTITY_$; }
JCL_INLINE jcl_slot_$ jcl_combine_$(jcl_slot_$ a, jcl_slot_$ b) { return JCL_OPERATOR_$(jcl_slot_$, a, b); }
JCL_INLINE jcl_slot_$ jcl_widen_$(jcl_value_$ value, ulong index) { return value; }
JCL_INLINE jcl_result_$ jcl_narrow_$(jcl_slot_$ slot) { return slot; }
JCL_INLINE jcl_slot_$ jcl_restore_$(jcl_result_$ result) { return result; }

#elif JCL_KIND_$ == JCL_PAIR // a sum of floats, and its rounding error

typedef float2 jcl_slot_$;
JCL_INLINE float2 jcl_identity_$(void) { return (float2)(0); }
JCL_INLINE float2 jcl_combine_$(float2 a, float2 b) {
    const float sum = a.x + b.x;
    const float ofB = sum - a.x;
    const float lost = ((a.x - (sum - ofB)) + (b.x - ofB)) + (a.y + b.y);
    const float total = sum + lost;
    return total - total == 0 ? (float2)(total, lost - (total - sum)) : (float2)(sum, 0);
}
JCL_INLINE float2 jcl_widen_$(float value, ulong index) { return (float2)(value, 0); }
JCL_INLINE float jcl_narrow_$(float2 slot) { return slot.x; }
JCL_INLINE float2 jcl_restore_$(float result) { return (float2)(result, 0); }

#elif JCL_KIND_$ == JCL_INDEXED // JCL_OPERATOR_$ is < or >

typedef struct {
    ulong index;
    jcl_value_$ value;
} jcl_slot_$;
JCL_INLINE jcl_slot_$ jcl_widen_$(jcl_value_$ value, ulong index) {
    const jcl_slot_$ slot = {value == value ? index : ULONG_MAX, value};
    return slot;
}
JCL_INLINE jcl_slot_$ jcl_identity_$(void) { return jcl_widen_$(0, ULONG_MAX); }
JCL_INLINE jcl_slot_$ jcl_combine_$(jcl_slot_$ a, jcl_slot_$ b) {
    // With no branch, so that a CPU's loop can be vectorized.
    const bool better = (b.value JCL_OPERATOR_$ a.value) | ((b.value == a.value) & (b.index < a.index));
    const bool wins = (b.index != ULONG_MAX) & ((a.index == ULONG_MAX) | better);
    a.index = wins ? b.index : a.index;
    a.value = wins ? b.value : a.value;
    return a;
}
JCL_INLINE jcl_result_$ jcl_narrow_$(jcl_slot_$ slot) { return slot.index; }
JCL_INLINE jcl_slot_$ jcl_restore_$(jcl_result_$ result) { return jcl_identity_$(); } // it cannot accumulate

#else // the user's own type; the generator has defined jcl_combine_$ to call the user's function

typedef jcl_value_$ jcl_slot_$;
JCL_INLINE jcl_slot_$ jcl_identity_$(void) {
    const union {
        uchar bytes[JCL_SLOT_BYTES_$];
        jcl_slot_$ slot;
    } identity = {{JCL_IDENTITY_$}};
    return identity.slot;
}
JCL_INLINE jcl_slot_$ jcl_widen_$(jcl_value_$ value, ulong index) { return value; }
JCL_INLINE jcl_result_$ jcl_narrow_$(jcl_slot_$ slot) { return slot; }
JCL_INLINE jcl_slot_$ jcl_restore_$(jcl_result_$ result) { return result; }

#endif

JCL_INLINE global jcl_slot_$* jcl_in_row_$(global char* rows, ulong row) {
    return (global jcl_slot_$*)(rows + row * JCL_ROW_BYTES + JCL_AT_$);
}

// Combines one slot of every step-th row from `first` up to `end` with `sum`. A GPU takes a microsecond for each load
// that it waits for, so it asks for many at once.
JCL_INLINE jcl_slot_$ jcl_gather_$(jcl_slot_$ sum, global char* rows, ulong first, ulong end, ulong step, ulong slot) {
#if defined(JCL_CPU) || JCL_SLOT_BYTES_$ > 16
    for (ulong row = first; row < end; row += step)
        sum = jcl_combine_$(sum, jcl_in_row_$(rows, row)[slot]);
#else
    for (ulong row = first; row < end; row += JCL_BATCH * step) {
        jcl_slot_$ batch[JCL_BATCH];
#pragma unroll
        for (uint i = 0; i < JCL_BATCH; ++i)
            batch[i] = jcl_in_row_$(rows, row + i * step < end ? row + i * step : row)[slot];
#pragma unroll
        for (uint i = 0; i < JCL_BATCH; ++i)
            sum = row + i * step < end ? jcl_combine_$(sum, batch[i]) : sum;
    }
#endif
    return sum;
}
