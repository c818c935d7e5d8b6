// Counts how often each of the 256 values occurs.
//
// Range: the number of values. values: in. counts: inOut, zeros at first.
kernel void count(global const uchar* values, global uint* counts) {
    atomic_inc(&counts[values[get_global_id(0)]]);
}

// Replaces each value by how often it occurs.
//
// Range: the number of values. values: in. counts: in. frequencies: overwrite.
kernel void lookUp(global const uchar* values, global const uint* counts, global uint* frequencies) {
    frequencies[get_global_id(0)] = counts[values[get_global_id(0)]];
}
