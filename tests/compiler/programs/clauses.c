/* Directives and clauses that give the same on the host as on a device. All that is printed is exact. */

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { Count = 240 };

#pragma GCC diagnostic ignored "-Wunknown-pragmas"

#define ROUNDS 3
#define TEN +a[i] - 1 + a[i] - 1 + a[i] - 1 + a[i] - 1 + a[i] - 1
#define HUNDRED TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN

static int a[Count];

static void show(const char* what) {
    unsigned hash = 0;
    for (int i = 0; i < Count; ++i)
        hash = 31 * hash + a[i];
    printf("%s %u\n", what, hash);
    for (int i = 0; i < Count; ++i)
        a[i] = i % 7;
}

static void innerClauses(void) {
    int outside = 11;
#pragma omp target
    {
#pragma omp teams distribute
        for (int i = 0; i < Count; ++i) {
            int scratch = 2, start = i, j = -1, last = 0, sum = 5, row[2] = {3, 4};
#pragma omp parallel for private(scratch, outside) firstprivate(start, row) lastprivate(last) reduction(+ : sum)       \
    num_threads(1)
            for (j = 0; j < 4; ++j) {
                outside = scratch = j;
                row[1] += start++;
                last = row[1] + scratch + outside;
                sum += last;
            }
            a[i] = scratch + 3 * start + 5 * j + 7 * last + 11 * sum + 13 * row[1] + outside;
        }
    }
    show("inner");
}

/* With one thread all iterations run in order, and with more those of each chunk. */
static void order(int threads) {
#pragma omp target teams distribute parallel for num_teams(1) num_threads(1)
    for (int i = 1; i < Count; ++i)
        a[i] += a[i - 1];
    show("one thread");

    int run = -1;
#pragma omp target parallel for schedule(static, 8) firstprivate(run)
    for (int i = 0; i < Count; ++i) {
        if (i % 8 == 0)
            run = i;
        a[i] += run++;
    }
    show("chunks");

    long sum = 0;
#pragma omp target parallel for num_threads(threads) collapse(2) reduction(+ : sum)
    for (int i = 0; i < Count / 8; ++i)
        for (int j = 7; j >= 0; --j)
            sum += a[8 * i + j] += j < 7 ? a[8 * i + j + 1] : i > 0 ? a[8 * i - 8] : 0;
    printf("%ld\n", sum);
    show("threads as it runs");
}

static void longLoop(void) {
    int i = -1;
#pragma omp target teams distribute parallel for simd nowait
    for (i = 2; i < Count; i += 3) {
#pragma unroll(ROUNDS)
        for (int round = 0; round < ROUNDS; ++round)
            a[i] += round;
        a[i] = 0 HUNDRED HUNDRED HUNDRED;
    }
#pragma omp taskwait
    show("long");
}

static void atomics(void) {
    int bins[7] = {0}, next = 0, taken[Count] = {0};
    long wide = 1, sum = 0;
    float half = 0;
    double down = 1000;
#pragma omp target teams distribute parallel for defaultmap(tofrom : scalar) reduction(+ : sum)
    for (int i = 0; i < Count; ++i) {
        int mine;
#pragma omp atomic
        ++bins[a[i]];
#pragma omp atomic update
        wide ^= (long)i * i << 30;
#pragma omp atomic
        half = 0.5F + half;
#pragma omp atomic
        down = down - a[i] * 2;
#pragma omp atomic capture
        mine = next++;
#pragma omp atomic capture
        {
            taken[mine] += 2;
            mine = taken[mine];
        }
        sum += a[i] = mine;
    }
    printf("%d %d %d %d %ld %g %g\n", bins[0], bins[6], next, taken[Count - 1], wide + sum, half, down);
    show("atomics");
}

static void region(void) {
    int table[3] = {1, 2, 3}, ready = 0, sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : ready) shared(ready)
        for (const double start = omp_get_wtime(); omp_get_wtime() < start + 0.1;)
            ready = 7;
#pragma omp target map(to : ready) map(sum) firstprivate(table) depend(in : ready) nowait
        {
            table[1] = ready;
            for (int i = 0; i < 3; ++i)
                sum += table[i];
        }
    }
    printf("%d %d\n", sum, table[1]);
}

int main(int count, char** words) {
    (void)words;
    show("start");
    innerClauses();
    order(count);
    longLoop();
    atomics();
    region();
    return 0;
}
