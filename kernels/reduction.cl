// What the other parts of a generated program share. They follow the user's text in this order: operators.cl, slot.cl
// for each object, and rows.cl; then, for a jcl::Reduction, atomics.cl, digits.cl, copies.cl for each object, and
// elements.cl. jcl/source/Generator.cpp defines the macros that they do not. An executor defines JCL_CPU.

#define JCL_INLINE static inline __attribute__((always_inline))

// jcl::source::ObjectPlan::Kind
#define JCL_NUMBER 0
#define JCL_PAIR 1
#define JCL_INDEXED 2

// jcl::source::ObjectPlan::Home
#define JCL_PRIVATE 0
#define JCL_LOCAL 1
#define JCL_LOCAL_DIGITS 2

#define JCL_BATCH 16 // the rows that a GPU loads at once
#define JCL_NOTES 8 // the folds of one element that a CPU can put off

// A loop that cannot be vectorized is no fault of the user's.
#ifdef JCL_CPU
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

// One work-item of a jcl::Reduction.
typedef struct {
    global char* row;
    size_t lane; // in its work-group; on a CPU, that of the present element
    local char* tree;
    volatile local int* locks;
} jcl_worker;
