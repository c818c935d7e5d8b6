// One step of a collective reduction. TYPE is a number type, and COMBINE one of the macros below, min, max, fmin or fmax.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define SUM(a, b) ((a) + (b))
#define PRODUCT(a, b) ((a) * (b))

// A signed integer must not overflow, so integers wrap around in unsigned ones.
#define WRAPPING_SUM(a, b) ((TYPE)((ulong)(a) + (ulong)(b)))
#define WRAPPING_PRODUCT(a, b) ((TYPE)((ulong)(a) * (ulong)(b)))

kernel void combine(global TYPE* into, global const TYPE* from) {
    const size_t i = get_global_id(0);
    into[i] = COMBINE(from[i], into[i]);
}
