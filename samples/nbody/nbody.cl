// One time step of `count` bodies under gravity, with G = 1: every body pulls on every other. A position is
// (x, y, z, mass) and a velocity (x, y, z, unused). `softening` is a length above zero that bounds the force between
// close bodies. The bodies pass through local memory, one work-group's worth at a time.
//
// Range: count, rounded up to the group. positions: in. velocities: inOut, slice(). moved: overwrite, slice().
// tile: local, one float4 for each work-item of a group.
kernel void nbody(global const float4* positions, global float4* velocities, global float4* moved, local float4* tile,
                  int count, float timeStep, float softening) {
    const size_t i = get_global_id(0);
    const size_t lane = get_local_id(0);
    const size_t lanes = get_local_size(0);
    const float4 self = i < count ? positions[i] : 0.0f;

    float ax = 0.0f;
    float ay = 0.0f;
    float az = 0.0f;
    for (size_t start = 0; start < count; start += lanes) {
        tile[lane] = start + lane < count ? positions[start + lane] : 0.0f; // Padding has no mass.
        barrier(CLK_LOCAL_MEM_FENCE);
        for (size_t j = 0; j < lanes; ++j) {
            const float4 other = tile[j];
            const float dx = other.x - self.x;
            const float dy = other.y - self.y;
            const float dz = other.z - self.z;
            const float inverse = rsqrt(dx * dx + dy * dy + dz * dz + softening * softening);
            const float pull = other.w * inverse * inverse * inverse;
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (i < count) {
        const float4 velocity = velocities[i] + (float4)(ax, ay, az, 0.0f) * timeStep;
        velocities[i] = velocity;
        moved[i] = (float4)(self.xyz + velocity.xyz * timeStep, self.w);
    }
}
