// Kernels as scientists write them, which the benchmarks run with bare buffers.

constant int cx[19] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
constant int cy[19] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1};
constant int cz[19] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};

// A periodic D3Q19 step on a cube: streaming, and a relaxation towards the mean.
kernel void lattice(global const float* from, global float* to, int n) {
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    float f[19];
    float density = 0;
    for (int q = 0; q < 19; ++q) {
        f[q] = from[((q * n + (z - cz[q] + n) % n) * n + (y - cy[q] + n) % n) * n + (x - cx[q] + n) % n];
        density += f[q];
    }
    for (int q = 0; q < 19; ++q)
        to[((q * n + z) * n + y) * n + x] = f[q] + 0.25f * (density / 19 - f[q]);
}

// A step of PageRank on a graph in compressed rows.
kernel void rank(global const float* from, global float* to, global const int* rows, global const int* columns) {
    const int i = get_global_id(0);
    float sum = 0;
    for (int j = rows[i]; j < rows[i + 1]; ++j)
        sum += from[columns[j]];
    to[i] = 0.15f + 0.85f * sum / (rows[i + 1] - rows[i]);
}

kernel void transpose(global const float* from, global float* to, int n) {
    to[get_global_id(0) * n + get_global_id(1)] = from[get_global_id(1) * n + get_global_id(0)];
}

// Parallel beams. The sinogram has a picture of `slices` rows for each angle.
kernel void backProject(global const float* sinogram, global float* volume, int n, int slices, int angles) {
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    float sum = 0;
    for (int a = 0; a < angles; ++a) {
        const float turn = M_PI_F * a / angles;
        const int at = (x - n / 2) * native_cos(turn) + (y - n / 2) * native_sin(turn) + n / 2;
        if (at >= 0 && at < n)
            sum += sinogram[(a * slices + z) * n + at];
    }
    volume[(z * n + y) * n + x] = sum;
}

// Each work-group adds to a stretch of its own, which only `places` tells.
kernel void scatter(global const int* places, global int* data) {
    data[places[get_group_id(0)] * get_local_size(0) + get_local_id(0)] += 1;
}
kernel void inPlace(global const int* places, global int* data) {
    data[get_global_id(0)] += places[get_group_id(0)] >= 0;
}

float uniform(uint* state) {
    *state = *state * 1664525u + 1013904223u;
    return ((*state ^ *state >> 15) >> 8) * 0x1p-24f + 0x1p-25f;
}

// Photons walk through a cube of 64 cells a side. They leave weight in a tally, and those that come back out near the
// source are listed.
kernel void photons(global uint* tally, global uint* count, global uint* list, uint room) {
    uint state = get_global_id(0) * 2654435761u;
    float3 at = (float3)(32, 32, 0.5f);
    float weight = 1000;
    for (int step = 1; weight > 1; ++step) {
        const float z = 2 * uniform(&state) - 1;
        const float turn = 2 * M_PI_F * uniform(&state);
        at -= log(uniform(&state)) * (float3)(sqrt(1 - z * z) * (float2)(cos(turn), sin(turn)), z);
        if (any(at < 0) || any(at >= 64)) {
            if (at.z < 0 && fabs(at.x - 36) < 1 && fabs(at.y - 32) < 1) {
                const uint k = atomic_inc(count);
                if (k < room) {
                    list[2 * k] = get_global_id(0);
                    list[2 * k + 1] = step;
                }
            }
            break;
        }
        atomic_add(tally + ((int)at.z * 64 + (int)at.y) * 64 + (int)at.x, (uint)weight);
        weight *= 0.98f;
    }
}
