/* Lloyd's k-means on made-up points. It builds with `jclc kmeans.c -o kmeans`, and with `gcc -fopenmp`. */

#include "sample.h"

#include <math.h>

static const char usage[] = "kmeans [POINTS [DIMENSIONS [CLUSTERS [ROUNDS]]]]";

/* Among equals, the first. */
static int nearest(const float* point, const float* centres, int clusters, int dimensions, float* least) {
    int where = 0;
    *least = INFINITY;
    for (int c = 0; c < clusters; ++c) {
        float distance = 0;
        for (int d = 0; d < dimensions; ++d) {
            const float difference = centres[c * dimensions + d] - point[d];
            distance += difference * difference;
        }
        where = distance < *least ? c : where;
        *least = distance < *least ? distance : *least;
    }
    return where;
}

/* Moves each centre to the mean of its points. Returns their squared distances from the old ones. */
static double improve(const float* points, long count, float* centres, int clusters, int dimensions) {
    const int size = clusters * dimensions;
    double* sums = zeros(size, sizeof(double));
    long* members = zeros(clusters, sizeof(long));
    double inertia = 0;

#pragma omp target teams distribute parallel for map(to : points[0 : count * dimensions], centres[0 : size])           \
    reduction(+ : sums[0 : size], members[0 : clusters], inertia)
    for (long i = 0; i < count; ++i) {
        const float* point = points + i * dimensions;
        float distance;
        const int cluster = nearest(point, centres, clusters, dimensions, &distance);
        for (int d = 0; d < dimensions; ++d)
            sums[cluster * dimensions + d] += point[d];
        ++members[cluster];
        inertia += distance;
    }

    for (int j = 0; j < size; ++j) {
        const long own = members[j / dimensions];
        centres[j] = own > 0 ? (float)(sums[j] / (double)own) : centres[j];
    }
    free(sums);
    free(members);
    return inertia;
}

int main(int argc, char** argv) {
    const long count = numberAt(argc, argv, 1, 100000, 1L << 36, usage);
    const int dimensions = (int)numberAt(argc, argv, 2, 3, 64, usage);
    const int clusters = (int)numberAt(argc, argv, 3, 8, 1024, usage);
    const long rounds = numberAt(argc, argv, 4, 10, 1000000, usage);

    /* Point i lies near the middle of blob i % clusters. */
    float* points = zeros(count * dimensions, sizeof(float));
    float* centres = zeros((size_t)clusters * dimensions, sizeof(float));
    for (long j = 0; j < count * dimensions; ++j)
        points[j] = 100 * noise(j % (clusters * dimensions)) + 8 * noise(~j);
    for (int j = 0; j < clusters * dimensions; ++j)
        centres[j] = points[j % (count * dimensions)];

#pragma omp target data map(to : points[0 : count * dimensions])
    for (long round = 1; round <= rounds; ++round) {
        const double start = now();
        printf("round %ld: inertia %.6g\n", round, improve(points, count, centres, clusters, dimensions));
        fprintf(stderr, "%.6f s\n", now() - start);
    }

    for (int j = 0; j < clusters * dimensions; ++j)
        printf("%.4f%c", centres[j], (j + 1) % dimensions == 0 ? '\n' : ' ');
    free(points);
    free(centres);
    return 0;
}
