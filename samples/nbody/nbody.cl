float total(float8 v) {
    return dot(v.lo + v.hi, (float4)(1.0f));
}

// One time step of `count` bodies under gravity, with G = 1: every body pulls on every other. A position is
// (x, y, z, mass) and a velocity (x, y, z, unused). `softening` is a length above zero that bounds the force between
// close bodies. The bodies pass through local memory, one work-group's worth at a time. There each coordinate has a row
// of its own, so that a CPU's vector unit takes eight bodies at once.
//
// Range: count, rounded up to the group. Group: a multiple of 8. positions: in. velocities: inOut, slice().
// moved: overwrite, slice(). tile: local, 16 bytes for each work-item of a group.
kernel void nbody(global const float4* positions, global float4* velocities, global float4* moved, local float* tile,
                  int count, float timeStep, float softening) {
    const size_t i = get_global_id(0);
    const size_t lane = get_local_id(0);
    const size_t lanes = get_local_size(0);
    const float4 self = i < count ? positions[i] : 0.0f;

    float8 ax = 0.0f;
    float8 ay = 0.0f;
    float8 az = 0.0f;
    for (size_t start = 0; start < count; start += lanes) {
        const float4 body = start + lane < count ? positions[start + lane] : 0.0f; // Padding has no mass.
        tile[lane] = body.x;
        tile[lanes + lane] = body.y;
        tile[2 * lanes + lane] = body.z;
        tile[3 * lanes + lane] = body.w;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (size_t j = 0; j < lanes / 8; ++j) {
            const float8 dx = vload8(j, tile) - self.x;
            const float8 dy = vload8(j, tile + lanes) - self.y;
            const float8 dz = vload8(j, tile + 2 * lanes) - self.z;
            const float8 inverse = rsqrt(dx * dx + dy * dy + dz * dz + softening * softening);
            const float8 pull = vload8(j, tile + 3 * lanes) * inverse * inverse * inverse;
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (i < count) {
        const float4 velocity = velocities[i] + (float4)(total(ax), total(ay), total(az), 0.0f) * timeStep;
        velocities[i] = velocity;
        moved[i] = (float4)(self.xyz + velocity.xyz * timeStep, self.w);
    }
}
