// What the other parts of a generated program share. They follow the user's text in this order: operators.cl, slot.cl
// for each object, and rows.cl; then, for a jcl::Reduction, atomics.cl, digits.cl, copies.cl for each object, and
// elements.cl. jcl/source/Generator.cpp defines the remaining macros, and an executor defines JCL_CPU.

#define JCL_INLINE static inline __attribute__((always_inline))

// jcl::source::ObjectPlan::Kind
#define JCL_NUMBER 0
#define JCL_PAIR 1
#define JCL_INDEXED 2

// jcl::source::ObjectPlan::Tier
#define JCL_PRIVATE 0
#define JCL_LOCAL 1
#define JCL_LOCAL_DIGITS 2

#define JCL_BATCH 16 // the rows that a GPU loads at once
#define JCL_NOTES 8 // the folds of one element that a CPU can defer

// The user should get no warning about a loop that cannot be vectorized.
#ifdef JCL_CPU
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

// One work-item of a jcl::Reduction.
typedef struct {
    global char* row;
    size_t lane; // the local id; on a CPU, the vector lane of the current element
    local char* tree;
    volatile local int* locks;
} jcl_worker;
