/* Integrates 4 / (1 + x^2) from 0 to 1 on every device of the platform, in plain OpenCL. Each device takes every n-th
 * step, and one of SnuCL's collectives adds up their sums.
 *
 * usage: jcl launch --local 2 -- sample-pi [STEPS] */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext_snucl.h>

#include <stdio.h>
#include <stdlib.h>

enum { MostDevices = 256, Items = 1024 };

static const char* source =
    "kernel void integrate(global float* sums, uint steps, uint rank, uint ranks) {\n"
    "    float sum = 0, lost = 0;\n"
    "    for (ulong i = get_global_id(0) * ranks + rank; i < steps; i += get_global_size(0) * ranks) {\n"
    "        const float x = (i + 0.5f) / steps;\n"
    "        const float term = 4 / (1 + x * x) - lost, more = sum + term;\n"
    "        lost = (more - sum) - term;\n"
    "        sum = more;\n"
    "    }\n"
    "    sums[get_global_id(0)] = sum / steps;\n"
    "}\n";

static void check(cl_int status, const char* what) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "sample-pi: %s failed with OpenCL's error %d; run it under `jcl launch`\n", what, status);
        exit(1);
    }
}

static double totalOf(cl_command_queue queue, cl_mem buffer) {
    float sums[Items];
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof sums, sums, 0, NULL, NULL), "reading");
    double total = 0;
    for (int i = 0; i < Items; ++i)
        total += sums[i];
    return total;
}

int main(int argc, char** argv) {
    char* end = "";
    const long long given = argc > 1 ? strtoll(argv[1], &end, 10) : 100000000;
    if (argc > 2 || *end != '\0' || given < 1 || given > CL_UINT_MAX) {
        fprintf(stderr, "usage: sample-pi [STEPS], from 1 to %u\n", CL_UINT_MAX);
        return 2;
    }
    const cl_uint steps = (cl_uint)given;

    cl_platform_id platform = NULL;
    cl_device_id devices[MostDevices];
    cl_uint count = 0;
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MostDevices, devices, &count), "finding devices");
    count = count < MostDevices ? count : MostDevices;

    cl_int status = CL_SUCCESS;
    cl_context context = clCreateContext(NULL, count, devices, NULL, NULL, &status);
    check(status, "making a context");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "making a program");
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "building");
    cl_kernel kernel = clCreateKernel(program, "integrate", &status);
    check(status, "making a kernel");

    cl_command_queue queues[MostDevices];
    cl_mem sums[MostDevices];
    const size_t items = Items;
    for (cl_uint rank = 0; rank < count; ++rank) {
        char name[256];
        check(clGetDeviceInfo(devices[rank], CL_DEVICE_NAME, sizeof name, name, NULL), "asking for a name");
        printf("Device %u: %s\n", rank, name);
        queues[rank] = clCreateCommandQueue(context, devices[rank], 0, &status);
        check(status, "making a queue");
        sums[rank] = clCreateBuffer(context, CL_MEM_READ_WRITE, Items * sizeof(float), NULL, &status);
        check(status, "making a buffer");
        check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &sums[rank]), "setting the buffer");
        check(clSetKernelArg(kernel, 1, sizeof steps, &steps), "setting the steps");
        check(clSetKernelArg(kernel, 2, sizeof rank, &rank), "setting the rank");
        check(clSetKernelArg(kernel, 3, sizeof count, &count), "setting the count");
        check(clEnqueueNDRangeKernel(queues[rank], kernel, 1, NULL, &items, NULL, 0, NULL, NULL), "launching");
    }
    check(
        clEnqueueAllReduceBuffer(queues, count, sums, sums, NULL, NULL, Items * sizeof(float), CL_FLOAT, 0, NULL, NULL),
        "adding up");

    const double pi = totalOf(queues[0], sums[0]);
    cl_uint agreeing = 0;
    for (cl_uint rank = 0; rank < count; ++rank) {
        agreeing += totalOf(queues[rank], sums[rank]) == pi;
        clReleaseMemObject(sums[rank]);
        clReleaseCommandQueue(queues[rank]);
    }
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseContext(context);
    printf("%s %u devices agree: pi is %.6f\n", agreeing == count ? "All" : "Only", agreeing, pi);
    return agreeing == count ? 0 : 1;
}
