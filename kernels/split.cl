// Precedes a program that runs in chunks. A chunk is launched as a range of its own, and the work-item functions add a
// frame to their answers. A call to one where no frame was passed fails to compile instead of giving a wrong value.

// Laid out as jcl::source::Frame.
typedef struct {
    ulong globalId[3];
    ulong globalSize[3];
    ulong groupId[3];
    ulong numGroups[3];
} jcl_frame;

// Constant indices keep a frame in registers.
#define JCL_PICK(values, d) (size_t)((d) == 0 ? values[0] : (d) == 1 ? values[1] : (d) == 2 ? values[2] : 0)

size_t jcl_global_id(jcl_frame f, uint d) { return get_global_id(d) + JCL_PICK(f.globalId, d); }
size_t jcl_global_size(jcl_frame f, uint d) { return get_global_size(d) + JCL_PICK(f.globalSize, d); }
size_t jcl_group_id(jcl_frame f, uint d) { return get_group_id(d) + JCL_PICK(f.groupId, d); }
size_t jcl_num_groups(jcl_frame f, uint d) { return get_num_groups(d) + JCL_PICK(f.numGroups, d); }
size_t jcl_step(jcl_frame f, uint d) { return jcl_global_id(f, d) - get_global_offset(d); }
size_t jcl_global_linear_id(jcl_frame f) {
    return (jcl_step(f, 2) * jcl_global_size(f, 1) + jcl_step(f, 1)) * jcl_global_size(f, 0) + jcl_step(f, 0);
}

#undef get_global_id
#undef get_global_size
#undef get_group_id
#undef get_num_groups
#undef get_global_linear_id
#define get_global_id(d) jcl_global_id(jcl_frame_, d)
#define get_global_size(d) jcl_global_size(jcl_frame_, d)
#define get_group_id(d) jcl_group_id(jcl_frame_, d)
#define get_num_groups(d) jcl_num_groups(jcl_frame_, d)
#define get_global_linear_id() jcl_global_linear_id(jcl_frame_)

// What a typedef stands for: 32 times its jcl::Scalar, plus its components. 0 for any other type.
#ifdef __has_builtin
#define JCL_IS(T, U) __builtin_types_compatible_p(T, U)
#else
#define JCL_IS(T, U) 0
#endif
#define JCL_CODE(T, S, scalar)                                                                                         \
    (JCL_IS(T, S) * (32 * scalar + 1) + JCL_IS(T, S##2) * (32 * scalar + 2) + JCL_IS(T, S##3) * (32 * scalar + 3) +    \
     JCL_IS(T, S##4) * (32 * scalar + 4) + JCL_IS(T, S##8) * (32 * scalar + 8) + JCL_IS(T, S##16) * (32 * scalar + 16))
#ifdef cl_khr_fp64
#define JCL_DOUBLE_CODE(T) JCL_CODE(T, double, 11)
#else
#define JCL_DOUBLE_CODE(T) 0
#endif
#define JCL_TYPE_CODE(T)                                                                                               \
    (JCL_CODE(T, char, 1) + JCL_CODE(T, uchar, 2) + JCL_CODE(T, short, 3) + JCL_CODE(T, ushort, 4) +                   \
     JCL_CODE(T, int, 5) + JCL_CODE(T, uint, 6) + JCL_CODE(T, long, 7) + JCL_CODE(T, ulong, 8) +                       \
     JCL_CODE(T, float, 10) + JCL_DOUBLE_CODE(T))
