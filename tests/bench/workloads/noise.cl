// The values of `noiseAt` in Noise.h.
//
// Range: the values. values: overwrite, slice().
kernel void makeNoise(global float* values) {
    uint bits = (uint)get_global_id(0) * 0x9e3779b1U;
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
    values[get_global_id(0)] = (int)(bits >> 8) * 0x1p-24f;
}
