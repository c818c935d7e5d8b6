/* What a program sees of a device with its own memory. It prints each expectation that fails. */

#include <omp.h>
#include <stdio.h>

#define EXPECT(condition) (void)((condition) || printf("line %d: %s\n", __LINE__, #condition))

#pragma omp declare target
int table[4] = {1, 2, 3, 4}, factor = 10;
#pragma omp end declare target

/* Returns where it ran: 1 for the host. */
static int bump(int* values, int count, int device, int wanted) {
    int onHost = -1;
#pragma omp target teams distribute parallel for map(to : values[0 : count]) map(from : onHost)                        \
    device(device) if (wanted) default(none) shared(values, count, onHost, wanted)
    for (int i = 0; i < count; ++i) {
        ++values[i];
        if (i == 0)
            onHost = omp_is_initial_device();
    }
    return onHost;
}

static void separateCopies(int count) {
    int values[100] = {1};
    bump(values, count, 0, 1);
    EXPECT(values[0] == 1);
#pragma omp target data map(values[0 : count])
    values[0] = 50;
    EXPECT(values[0] == 1);
#pragma omp target data map(values[0 : count])
    {
        values[0] = 50;
        bump(values, count, 0, 1);
        EXPECT(values[0] == 50);
    }
    EXPECT(values[0] == 2);
}

static void choiceOfDevice(void) {
    const int host = omp_get_initial_device();
    int value = 0;
    EXPECT(omp_get_num_devices() == 1 && host == 1 && omp_get_default_device() == 0 && omp_is_initial_device());
#pragma omp target enter data map(to : value) if (value)
#pragma omp target enter data map(to : value) device(host)
#pragma omp target data map(to : value) if (value)
    EXPECT(!omp_target_is_present(&value, 0));
#pragma omp target enter data map(to : value)
    EXPECT(omp_target_is_present(&value, 0));
    EXPECT(bump(&value, 1, 0, 1) == 0 && value == 0);
    EXPECT(bump(&value, 1, host, 1) == 1 && value == 1);
    EXPECT(bump(&value, 1, 0, 0) == 1 && value == 2);
    omp_set_default_device(host);
#pragma omp target update from(value)
    EXPECT(value == 2);
    omp_set_default_device(0);
#pragma omp target exit data map(from : value)
    EXPECT(value == 1 && !omp_target_is_present(&value, 0));
}

static int firstOf(const int* list) {
    return list[0];
}

static void bounds(void) {
    int ends[100] = {4, 20}, step = 2, rounds = 0;
#pragma omp target data map(to : ends, step)
    {
        bump(ends, 100, 0, 1);
        ends[0] = ends[1] = step = 1;
#pragma omp target parallel for reduction(+ : rounds) map(to : step)
        for (int i = firstOf(ends); i < ends[1]; i += step)
            ++rounds;
        EXPECT(rounds == 8);
        EXPECT(ends[0] == 1 && ends[1] == 1);
    }
}

static void deviceMemory(void) {
    int values[4] = {10, 20, 30, 40}, i = 0;
    int* memory = omp_target_alloc(sizeof values, 0);
    omp_target_memcpy(memory, values, sizeof values, 0, 0, 0, omp_get_initial_device());
    omp_target_memcpy(memory, memory, sizeof(int), 0, 3 * sizeof(int), 0, 0);
    table[1] = 5;
#pragma omp target update to(table[1 : 1])
    table[0] = table[1] = factor = 0;
#pragma omp target teams distribute parallel for simd is_device_ptr(memory)
    for (i = 0; i < 4; ++i)
        memory[i] += factor * table[i]++;
    omp_target_memcpy(values, memory, sizeof values, 0, 0, omp_get_initial_device(), 0);
    omp_target_free(memory, 0);
    EXPECT(values[0] == 50 && values[1] == 70 && values[2] == 60 && i == 4);
    EXPECT(table[2] == 3);
#pragma omp target update from(table)
    EXPECT(table[0] == 2 && table[2] == 4);
}

struct Field {
    int size;
    int* values;
    struct {
        int scale;
        int* weights;
    } in;
};

static void members(struct Field* field) {
    int values[3] = {1, 2, 3};
    struct Field other = {3, values, {100, NULL}};
#pragma omp target data map(to : field->in.scale, field->in.weights[0 : 3]) map(other.values[ : 3])
    {
        field->in.scale = 0;
#pragma omp target teams distribute parallel for map(to : other.in.scale, field->in.scale)
        for (int i = 0; i < other.size; ++i) {
            const int* weight = field->in.weights + i;
            other.values[i] += *weight * field->in.scale + other.in.scale;
        }
        EXPECT(values[0] == 1);
    }
    EXPECT(values[0] == 121 && values[2] == 163);
}

int main(void) {
    separateCopies(1);
    separateCopies(100);
    choiceOfDevice();
    bounds();
    deviceMemory();
    members(&(struct Field){.in = {2, (int[]){10, 20, 30}}});
    puts("done");
    return 0;
}
