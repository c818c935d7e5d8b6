// Kernels that only move memory. Each group takes one stretch of `count` vectors, and its work-items go side by side.

uint stretchStart(uint group, uint count) {
    return min((count / (uint)get_num_groups(0) / 1024 + 1) * 1024 * group, count);
}

// Each work-item writes the sum of what it has read.
kernel void readAll(global const float4* values, uint count, global float* sums) {
    const uint width = get_local_size(0);
    const uint end = stretchStart(get_group_id(0) + 1, count);
    size_t i = stretchStart(get_group_id(0), count) + get_local_id(0);
    float4 a = 0, b = 0, c = 0, d = 0;
    for (; i + 3 * width < end; i += 4 * width) {
        a += values[i];
        b += values[i + width];
        c += values[i + 2 * width];
        d += values[i + 3 * width];
    }
    for (; i < end; i += width)
        a += values[i];
    a += b + c + d;
    sums[get_global_id(0)] = a.x + a.y + a.z + a.w;
}

// Copies the first `count` vectors to the next `count`.
kernel void copyHalf(global float4* values, uint count) {
    const uint end = stretchStart(get_group_id(0) + 1, count);
    for (size_t i = stretchStart(get_group_id(0), count) + get_local_id(0); i < end; i += get_local_size(0))
        values[count + i] = values[i];
}
