/* The principal components of a made-up table. It builds with `jclc pca.c -o pca`, and with `gcc -fopenmp pca.c -lm`.
 *
 * The table lies in blocks of rows, column by column. A block adds to each sum once, where its rows would each do so.
 */

#include "sample.h"

#include <math.h>

static const char usage[] = "pca [BLOCKS [COLUMNS [REPEATS]]]";

enum { Rows = 32, Lanes = 8, MostColumns = 256 };

typedef struct {
    float rows[Rows];
} Column;

static float total(const float* lanes) {
    return ((lanes[0] + lanes[4]) + (lanes[1] + lanes[5])) + ((lanes[2] + lanes[6]) + (lanes[3] + lanes[7]));
}

/* In several sums at once, which a compiler may put in one vector. */
static float sum(const Column* column) {
    float lanes[Lanes] = {0};
    for (int first = 0; first < Rows; first += Lanes) {
        for (int lane = 0; lane < Lanes; ++lane)
            lanes[lane] += column->rows[first + lane];
    }
    return total(lanes);
}

static float dot(const Column* one, const Column* other) {
    float lanes[Lanes] = {0};
    for (int first = 0; first < Rows; first += Lanes) {
        for (int lane = 0; lane < Lanes; ++lane)
            lanes[lane] += one->rows[first + lane] * other->rows[first + lane];
    }
    return total(lanes);
}

/* Leaves each column with the mean 0. */
static void findCovariance(Column* table, long blocks, int columns, double* covariance) {
    double sums[MostColumns] = {0};
    for (int j = 0; j < columns * columns; ++j)
        covariance[j] = 0;

#pragma omp target teams distribute parallel for map(to : table[0 : blocks * columns]) reduction(+ : sums[0 : columns])
    for (long i = 0; i < blocks; ++i) {
        for (int a = 0; a < columns; ++a)
            sums[a] += sum(&table[i * columns + a]);
    }

#pragma omp target teams distribute parallel for map(table[0 : blocks * columns]) map(to : sums[0 : columns])
    for (long i = 0; i < blocks; ++i) {
        for (int a = 0; a < columns; ++a) {
            const float mean = (float)(sums[a] / (double)(blocks * Rows));
            for (int row = 0; row < Rows; ++row)
                table[i * columns + a].rows[row] -= mean;
        }
    }

#pragma omp target teams distribute parallel for map(to : table[0 : blocks * columns])                                 \
    reduction(+ : covariance[0 : columns * columns])
    for (long i = 0; i < blocks; ++i) {
        const Column* block = &table[i * columns];
        for (int a = 0; a < columns; ++a) {
            for (int b = 0; b <= a; ++b)
                covariance[a * columns + b] += dot(&block[a], &block[b]);
        }
    }

    for (int a = 0; a < columns; ++a) {
        for (int b = 0; b <= a; ++b)
            covariance[b * columns + a] = covariance[a * columns + b] /= (double)(blocks * Rows - 1);
    }
}

/* Finds the largest component by power iteration, takes it out of the matrix, and returns its variance. */
static double takeComponent(double* matrix, int size, double* component) {
    double variance = 0;
    for (int a = 0; a < size; ++a)
        component[a] = noise(a);
    for (int round = 0; round < 500; ++round) {
        double next[MostColumns] = {0};
        variance = 0;
        for (int a = 0; a < size; ++a) {
            for (int b = 0; b < size; ++b)
                next[a] += matrix[a * size + b] * component[b];
            variance = hypot(variance, next[a]);
        }
        for (int a = 0; a < size; ++a)
            component[a] = next[a] / variance;
    }
    for (int j = 0; j < size * size; ++j)
        matrix[j] -= variance * component[j / size] * component[j % size];
    return variance;
}

int main(int argc, char** argv) {
    const long blocks = numberAt(argc, argv, 1, 1000, 1L << 30, usage);
    const int columns = (int)numberAt(argc, argv, 2, 8, MostColumns, usage);
    const long repeats = numberAt(argc, argv, 3, 1, 1000000, usage);

    /* Two hidden causes, and a little noise. */
    Column* table = zeros(blocks * columns, sizeof(Column));
    double* covariance = zeros((size_t)columns * columns, sizeof(double));
    for (long j = 0; j < blocks * columns * Rows; ++j) {
        const long row = j / Rows / columns * Rows + j % Rows;
        const float column = (float)(j / Rows % columns);
        table[j / Rows].rows[j % Rows] =
            8 * noise(2 * row) * cosf(column) + 3 * noise(2 * row + 1) * sinf(2 * column) + noise(~j);
    }

#pragma omp target data map(to : table[0 : blocks * columns])
    for (long repeat = 0; repeat < repeats; ++repeat) {
        const double start = now();
        findCovariance(table, blocks, columns, covariance);
        fprintf(stderr, "%.6f s\n", now() - start);
    }

    for (int rank = 1; rank <= 2 && rank <= columns; ++rank) {
        double component[MostColumns];
        printf("component %d, of variance %.5f:", rank, takeComponent(covariance, columns, component));
        for (int a = 0; a < columns; ++a)
            printf(" %.4f", component[a]);
        putchar('\n');
    }
    free(table);
    free(covariance);
    return 0;
}
