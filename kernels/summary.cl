// Precedes a program that jclc summarizes. A reduction's function becomes an ordinary function, which still evaluates
// every slot and value that it folds.

struct jcl_slots;
void jcl_keep_(__private const void* value);

#define jcl_cached __global const
#define JCL_KEEP(value) ({ __auto_type jcl_kept_ = ((void)0, (value)); jcl_keep_(&jcl_kept_); })
#define jcl_fold(object, slot, ...) JCL_KEEP((JCL_KEEP(slot), __VA_ARGS__))
