// A pass of k-means in three dimensions, by hand. Define K, and GROUP as the work-group's size, a power of two.
//
// The totals are doubles: 3 K sums, K counts and the inertia.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define SLOTS (4 * K + 1)

// The points lie in the unit cube, so a sum can be 64 bits of fixed point, which needs no compare-and-swap.
#define SCALE 0x1p40f

void addAtomically(local ulong* sum, float value) {
    const ulong fixed = (ulong)(value * SCALE);
    const uint low = (uint)fixed;
    atomic_add((local uint*)sum + 1, (uint)(fixed >> 32) + (atomic_add((local uint*)sum, low) > ~low));
}

// Leaves the sum of the group's values in scratch[0].
void addUpGroup(local double* scratch, double value) {
    const uint item = get_local_id(0);
    scratch[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint width = GROUP / 2; width > 0; width /= 2) {
        if (item < width)
            scratch[item] += scratch[item + width];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// Any number of groups stride over the points. Each writes its own totals.
kernel void assignPoints(global const float* points, uint count, global const float* given, global double* partials) {
    local float4 centres[K];
    local ulong sums[3 * K];
    local uint counts[K];
    local double scratch[GROUP];
    const uint item = get_local_id(0);
    for (uint c = item; c < K; c += GROUP) {
        centres[c] = (float4)(vload3(c, given), 0.0f);
        sums[3 * c] = sums[3 * c + 1] = sums[3 * c + 2] = 0;
        counts[c] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    double inertia = 0;
    for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
        const float3 point = vload3(i, points);
        float least = INFINITY;
        int nearest = 0;
#pragma unroll 25
        for (int c = 0; c < K; ++c) {
            const float4 centre = centres[c];
            const float x = centre.x - point.x;
            const float y = centre.y - point.y;
            const float z = centre.z - point.z;
            const float square = x * x + y * y + z * z;
            if (square < least) {
                least = square;
                nearest = c;
            }
        }
        addAtomically(&sums[3 * nearest], point.x);
        addAtomically(&sums[3 * nearest + 1], point.y);
        addAtomically(&sums[3 * nearest + 2], point.z);
        atomic_inc(&counts[nearest]);
        inertia += least;
    }
    addUpGroup(scratch, inertia);

    global double* own = partials + get_group_id(0) * SLOTS;
    for (uint slot = item; slot < 4 * K; slot += GROUP)
        own[slot] = slot < 3 * K ? (double)sums[slot] / SCALE : (double)counts[slot - 3 * K];
    if (item == 0)
        own[4 * K] = scratch[0];
}

// A group for each slot.
kernel void mergePartials(global const double* partials, uint groups, global double* totals) {
    local double scratch[GROUP];
    double sum = 0;
    for (uint group = get_local_id(0); group < groups; group += GROUP)
        sum += partials[group * SLOTS + get_group_id(0)];
    addUpGroup(scratch, sum);
    if (get_local_id(0) == 0)
        totals[get_group_id(0)] = scratch[0];
}
