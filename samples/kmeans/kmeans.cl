// One round of Lloyd's k-means. Build with -DD=<dimensions> -DK=<clusters>.
//
// The centres lie in blocks of 16: coordinate d of centre c is float number (c / 16 * D + d) * 16 + c % 16. The places
// past K in the last block hold infinity.

#define BLOCKS ((K + 15) / 16)

#if K * D <= 512

// The nearest centre; among equals, the first. Once the loops are unrolled, a CPU takes many points at a time.
int nearest(global const float* point, jcl_cached float16* centres, float* distance) {
    float least = INFINITY;
    int where = 0;
#pragma unroll
    for (int first = 0; first < K; first += 4) { // a GPU loads four floats in the time of one
        float sums[4] = {0, 0, 0, 0};
#pragma unroll
        for (int d = 0; d < D; ++d) {
            const float4 loaded = ((jcl_cached float4*)centres)[(first / 16 * D + d) * 4 + first % 16 / 4];
            const float coordinates[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
            for (int c = 0; c < 4; ++c)
                sums[c] += (coordinates[c] - point[d]) * (coordinates[c] - point[d]);
        }
#pragma unroll
        for (int c = 0; c < 4; ++c) {
            where = first + c < K && sums[c] < least ? first + c : where;
            least = first + c < K && sums[c] < least ? sums[c] : least;
        }
    }
    *distance = least;
    return where;
}

#else

// The same for loops too long to unroll: a few vector instructions compare a point with a whole block.
int nearest(global const float* point, jcl_cached float16* centres, float* distance) {
    const int16 lanes = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    float16 least;
    int16 where;
#pragma unroll 2
    for (int block = 0; block < BLOCKS; ++block) {
        float16 sum = 0;
#pragma unroll 4
        for (int d = 0; d < D; ++d) {
            const float16 difference = centres[block * D + d] - point[d];
            sum += difference * difference;
        }
        where = block == 0 ? lanes : sum < least ? 16 * block + lanes : where;
        least = block == 0 ? sum : sum < least ? sum : least;
    }

#define LESSER(v) (v.hi < v.lo ? v.hi : v.lo)
    const float8 eight = LESSER(least);
    const float4 four = LESSER(eight);
    const float2 two = LESSER(four);
    *distance = LESSER(two);
    where = least == *distance ? where : K;
    const int8 first8 = LESSER(where);
    const int4 first4 = LESSER(first8);
    const int2 first2 = LESSER(first4);
    return LESSER(first2);
}

#endif

// Adds a point to the sums and the count of its cluster.
void assign(size_t i, global const float* points, jcl_cached float16* centres, jcl_object(float) sums,
            jcl_object(ulong) counts, jcl_object(float) inertia) {
    float distance;
    const int cluster = nearest(points + i * D, centres, &distance);
#pragma unroll 4
    for (int d = 0; d < D; ++d)
        jcl_fold(sums, cluster * D + d, points[i * D + d]);
    jcl_fold(counts, cluster, 1);
    jcl_fold(inertia, 0, distance);
}

// Notes a point's cluster and its squared distance from that centre.
void label(size_t i, global const float* points, jcl_cached float16* centres, global int* labels,
           global float* distances, jcl_object(float) inertia) {
    float distance;
    labels[i] = nearest(points + i * D, centres, &distance);
    distances[i] = distance;
    jcl_fold(inertia, 0, distance);
}

// Finds the point that lies farthest from its centre.
void farthest(size_t i, global const float* distances, jcl_object(float) point) {
    jcl_fold(point, 0, distances[i], i);
}
