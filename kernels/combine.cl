// One step of a collective reduction. TYPE is a number type, and COMBINE a macro of operators.cl.

kernel void combine(global TYPE* into, global const TYPE* from) {
    const size_t i = get_global_id(0);
    into[i] = COMBINE(TYPE, from[i], into[i]);
}
