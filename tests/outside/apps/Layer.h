// The entry points of a layer for the ICD loader. Unlike a preloaded library, a layer also reaches programs that open
// the loader themselves, as x264 does. Each layer is one file, which includes this and defines `replaceCalls`.

#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

static cl_icd_dispatch below;
static void replaceCalls(cl_icd_dispatch& calls);

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* written) {
    if (name != CL_LAYER_API_VERSION || (value != nullptr && size < sizeof(cl_layer_api_version)))
        return CL_INVALID_VALUE;
    if (value != nullptr)
        *static_cast<cl_layer_api_version*>(value) = CL_LAYER_API_VERSION_100;
    if (written != nullptr)
        *written = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* ownEntries, const cl_icd_dispatch** own) {
    static cl_icd_dispatch calls;
    *ownEntries = std::min<cl_uint>(entries, sizeof(cl_icd_dispatch) / sizeof(void*));
    std::memcpy(&below, target, *ownEntries * sizeof(void*));
    calls = below;
    replaceCalls(calls);
    *own = &calls;
    return CL_SUCCESS;
}
