// Precedes a program that runs in chunks. A launch's offset makes get_global_id right. The other work-item functions
// read the frame, so a call to one where no frame was passed fails to compile instead of giving a wrong value.

// The whole job's range, and where one launch begins in it. Laid out as jcl::source::Frame.
typedef struct {
    ulong offset[3];
    ulong size[3];
    ulong groups[3];
    ulong firstGroup[3];
} jcl_frame;

// Constant indices keep a frame in registers.
#define JCL_PICK(values, d, beyond) ((d) == 0 ? values[0] : (d) == 1 ? values[1] : (d) == 2 ? values[2] : beyond)

size_t jcl_global_offset(jcl_frame f, uint d) { return JCL_PICK(f.offset, d, 0); }
size_t jcl_global_size(jcl_frame f, uint d) { return JCL_PICK(f.size, d, 1); }
size_t jcl_num_groups(jcl_frame f, uint d) { return JCL_PICK(f.groups, d, 1); }
size_t jcl_first_group(jcl_frame f, uint d) { return JCL_PICK(f.firstGroup, d, 0); }
size_t jcl_group_id(jcl_frame f, uint d) { return get_group_id(d) + jcl_first_group(f, d); }
size_t jcl_global_linear_id(jcl_frame f) {
    return ((get_global_id(2) - f.offset[2]) * f.size[1] + get_global_id(1) - f.offset[1]) * f.size[0] +
           get_global_id(0) - f.offset[0];
}

#undef get_global_offset
#undef get_global_size
#undef get_num_groups
#undef get_group_id
#undef get_global_linear_id
#define get_global_offset(d) jcl_global_offset(jcl_frame_, d)
#define get_global_size(d) jcl_global_size(jcl_frame_, d)
#define get_num_groups(d) jcl_num_groups(jcl_frame_, d)
#define get_group_id(d) jcl_group_id(jcl_frame_, d)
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
