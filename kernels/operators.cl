// jcl::Operator on two numbers of type T.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// JCL_MIN and JCL_MAX test integers for NaN too, which Clang warns about.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wtautological-compare"
#endif

#define JCL_SUM(T, a, b) ((a) + (b))
#define JCL_PRODUCT(T, a, b) ((a) * (b))

// A signed integer must not overflow, so integers wrap around in unsigned ones.
#define JCL_WRAPPING_SUM(T, a, b) ((T)((ulong)(a) + (ulong)(b)))
#define JCL_WRAPPING_PRODUCT(T, a, b) ((T)((ulong)(a) * (ulong)(b)))

// Macros and not fmin and fmax, because a call would keep a CPU's loop from being vectorized.
#define JCL_MIN(T, a, b) ((b) < (a) || (a) != (a) ? (b) : (a))
#define JCL_MAX(T, a, b) ((b) > (a) || (a) != (a) ? (b) : (a))
