// Combines one rank's elements into another's, for a collective. TYPE is a number type, COMBINE from operators.cl.

kernel void combine(global TYPE* into, global const TYPE* from) {
    const size_t i = get_global_id(0);
    into[i] = COMBINE(TYPE, from[i], into[i]);
}
