/* What a loop may use of C. Each loop splits, and all that is printed is exact. */

#include <float.h>
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT 600
#define SQUARE(x) ((x) * (x))

typedef enum { Plain, Doubled = 5, Negated } Mode;
typedef struct {
    char tag;
    double weight;
    short cell[3];
    union {
        float real;
        uint32_t bits;
    } value;
} Item;

static const int primes[2][3] = {{2, 3, 5}, {7, 11, 13}};
static int global = 3; /* a word of OpenCL's */

static int sumOf(const int* values, int count) {
    int sum = 0;
    for (const int* value = values; value < values + count; value++)
        sum += *value;
    return sum;
}

static Item* heavier(Item* one, Item* other) {
    return one->weight >= other->weight ? one : other;
}

static long apply(Mode mode, long x) {
    static const signed char signs[] = {1, -1};
    switch (mode) {
    case Doubled:
        x *= 2;
        break;
    case Negated:
        x *= signs[1];
        /* fall through */
    default:
        ++x;
    }
    return x + sumOf(primes[x & 1], 3);
}

int main(void) {
    int* numbers = malloc(3 * COUNT * sizeof(int));
    static long results[COUNT];
    static Item items[COUNT];
    static float plane[20][30];
    const Item pattern = {'x', 300.5, {1, 2, 3}, {1.5F}};
    const bool yes = omp_get_wtime() >= 0;
    for (int i = 0; i < 3 * COUNT; ++i)
        numbers[i] = i * 37 % 101 - 50;

    long kernel;
    int j;
#pragma omp target teams distribute parallel for map(to : numbers[0 : 3 * COUNT]) private(j, kernel)
    for (size_t i = 0; i < COUNT; i++) {
        int local[4] = {global, (int)sizeof(Item), 'a'}, *p = &numbers[3 * i];
        for (j = 0, kernel = 0; j < 3; ++j)
            kernel += SQUARE(p[j]) >> 1;
        if (i % 7 == 0)
            continue;
        do
            local[3] -= 2;
        while (local[3] > -5);
        results[i] = apply(i % 3 == 0   ? Plain
                           : i % 3 == 1 ? Doubled
                                        : Negated,
                           kernel) +
                     sumOf(local, 4) + sumOf(p, 3) + (yes && (bool)(i & 2)) + (unsigned char)(i * 3U) + -7 / 2 % 2 +
                     (long long)(UINT64_MAX >> 60);
    }

#pragma omp target teams distribute parallel for
    for (int i = COUNT - 1; i >= 0; i -= 1) {
        Item own = pattern, other = (Item){'y', i, {0}, {0}};
        own.cell[i % 3] = (short)lround(sqrt(i * i) + fabsf(-0.25F) + floor(i / 2.0) + abs(-i));
        items[i] = *heavier(&own, &other);
        items[i].value.bits +=
            isnan(NAN + (float)i) + (isinf(-HUGE_VAL * (i + 1)) != 0) + (DBL_MAX > FLT_MAX) + ((float)i ? 1 : 0);
    }

#pragma omp target teams distribute parallel for simd collapse(2) map(from : plane)
    for (int y = 0; y < 20; ++y)
        for (unsigned x = 1; 30 > x; x = x + 2)
            plane[y][x] = (fmaxf((float)y, (float)x) * 0.1F - 0.7F) / 3;

    for (int i = 0; i < COUNT; ++i)
        printf("%ld %c %g %d %u %.9g\n", results[i], items[i].tag, items[i].weight, items[i].cell[i % 3],
               items[i].value.bits, plane[i / 30][i % 30]);
    free(numbers);
    return 0;
}
