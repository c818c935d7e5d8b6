/* Maps, data regions and reductions. Each loop splits, and all that is printed is exact. */

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum { Count = 900 };

static void smooth(const int* from, int* to, int count) {
#pragma omp target teams distribute parallel for
    for (int i = 1; i < count - 1; ++i)
        to[i] = (from[i - 1] + 2 * from[i] + from[i + 1]) / 4;
}

static void iterate(int* one, int* other) {
#pragma omp target data map(one[0 : Count]) map(to : other[ : Count])
    {
        for (int round = 0; round < 6; ++round) {
            smooth(one, other, Count);
            smooth(other, one, Count);
#pragma omp target update from(one[round : 2])
            one[round + 1] += one[round];
#pragma omp target update to(one[round + 1 : 1])
        }
    }
}

static void reduce(const int* values, int count, int bins) {
    long sum = 1000;
    double product = 3;
    int least = -1;
    unsigned bits = 0xFFFF, parity = 0;
    bool all = true;
    long counts[12] = {[1] = 5, [11] = 9};
    float most[3][4] = {{0}};
    short fewest[4] = {99, 99, 99, 99};

#pragma omp target data map(sum)
#pragma omp target teams distribute parallel for map(to : values[0 : count]) reduction(+ : sum, counts[1 : bins])      \
    reduction(* : product) reduction(min : least, fewest) reduction(& : bits) reduction(^ : parity)                    \
    reduction(&& : all) reduction(max : most)
    for (int i = 0; i != count; ++i) {
        const int x = values[i];
        sum -= x;
        product *= i % 100 == 0 ? 2 : 1;
        if (x - 7 < least)
            least = x - 7;
        bits &= x | 0x1C0;
        parity ^= x;
        all = all && x >= 0;
        counts[1 + x % bins]++;
        counts[1] = 2 + counts[1] - x % 3 + i;
        most[i % 3][x % 4] = fmaxf(most[i % 3][x % 4], (float)x);
        if (fewest[i % 4] > (short)(x % 200))
            fewest[i % 4] = (short)(x % 200);
    }
    printf("%ld %g %d %u %u %d\n", sum, product, least, bits, parity, all);
    for (int i = 0; i < 12; ++i)
        printf("%ld %g %d\n", counts[i], most[i / 4][i % 4], fewest[i % 4]);
}

/* Later loops see what earlier ones have left: in their bounds, and in their numbers. */
static void follow(int rows, int columns, int table[rows][columns]) {
    static const int weights[100] = {1, 2, 3};
    int counts[100] = {0}, total = 0, scale = 7, never = rows < 0;
#pragma omp target data map(table[0 : rows][0 : columns], counts, total, weights)
    {
#pragma omp target map(total)
#pragma omp teams distribute parallel for reduction(+ : counts[1 : 1], total)
        for (int i = 0; i < rows; ++i) {
            counts[1] += i % 2;
            total += weights[i % 3];
        }
#pragma omp target teams distribute map(total)
        for (int i = 0; i < counts[1]; ++i) {
            if (never)
                scale = -1;
#pragma omp parallel for
            for (int j = 0; j < columns; ++j)
                switch (j % 4)
                case 1:
                    table[i][j] += scale * total;
        }
    }
}

int main(void) {
    static int one[Count], other[Count];
    for (int i = 0; i < Count; ++i)
        one[i] = i * 7919 % 1000;
    iterate(one, other);
    reduce(one, Count, 10);
    reduce(one, 0, 3);
    follow(36, 25, (int(*)[25])one);

    /* Two names for one array, and a section that begins neither at its base nor a whole vector from there. */
    int *low = one, *high = one + 300;
#pragma omp target teams distribute parallel for map(low[101 : 499], high[0 : 300])
    for (int i = 101; i < 300; ++i)
        high[i] += low[i];

#pragma omp target enter data map(to : low[600 : 300])
    long total = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : total)
    for (int row = 20; row < 30; ++row) {
        for (int column = 0; column <= 29; ++column)
            total += low[30 * row + column]-- * (long)column;
    }
#pragma omp target exit data map(from : low[600 : 300])

    for (int i = 0; i < Count; ++i)
        printf("%d\n", one[i]);
    printf("%ld\n", total);
    return 0;
}
