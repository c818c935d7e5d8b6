/* SnuCL's extensions for OpenCL buffers, as JCL's driver has them. Link libjcl-snucl; the manual is opencl.md.
 *
 * Queue i belongs to destination i, and a list of queues yields an event for each. Offsets and `cb`, the size of one
 * block, are in bytes. A null list of offsets means zeros, and the list for the events may be null. Reductions add
 * element by element, in CL_SIGNED_INT32, CL_UNSIGNED_INT32, CL_FLOAT or CL_DOUBLE. */

#pragma once

#include <CL/cl.h>

#ifndef CL_DOUBLE
#define CL_DOUBLE 0x10DF
#endif

#define CL_COMMAND_ALLTOALL_BUFFER 0x1300
#define CL_COMMAND_BROADCAST_BUFFER 0x1301
#define CL_COMMAND_SCATTER_BUFFER 0x1302
#define CL_COMMAND_GATHER_BUFFER 0x1303
#define CL_COMMAND_ALLGATHER_BUFFER 0x1304
#define CL_COMMAND_REDUCE_BUFFER 0x1305
#define CL_COMMAND_ALLREDUCE_BUFFER 0x1306
#define CL_COMMAND_REDUCESCATTER_BUFFER 0x1307
#define CL_COMMAND_SCAN_BUFFER 0x1308

#ifdef __cplusplus
extern "C" {
#endif

/** Every destination gets the source. */
cl_int clEnqueueBroadcastBuffer(cl_command_queue* queues, cl_mem source, cl_uint count, cl_mem* destinations,
                                size_t sourceOffset, size_t* destinationOffsets, size_t cb, cl_uint waitCount,
                                const cl_event* waitList, cl_event* events);

/** Destination i gets block i of the source. */
cl_int clEnqueueScatterBuffer(cl_command_queue* queues, cl_mem source, cl_uint count, cl_mem* destinations,
                              size_t sourceOffset, size_t* destinationOffsets, size_t cb, cl_uint waitCount,
                              const cl_event* waitList, cl_event* events);

/** Block i of the destination gets source i. */
cl_int clEnqueueGatherBuffer(cl_command_queue queue, cl_uint count, cl_mem* sources, cl_mem destination,
                             size_t* sourceOffsets, size_t destinationOffset, size_t cb, cl_uint waitCount,
                             const cl_event* waitList, cl_event* event);

/** Block i of every destination gets source i. */
cl_int clEnqueueAllGatherBuffer(cl_command_queue* queues, cl_uint count, cl_mem* sources, cl_mem* destinations,
                                size_t* sourceOffsets, size_t* destinationOffsets, size_t cb, cl_uint waitCount,
                                const cl_event* waitList, cl_event* events);

/** Block i of destination j gets block j of source i. */
cl_int clEnqueueAlltoAllBuffer(cl_command_queue* queues, cl_uint count, cl_mem* sources, cl_mem* destinations,
                               size_t* sourceOffsets, size_t* destinationOffsets, size_t cb, cl_uint waitCount,
                               const cl_event* waitList, cl_event* events);

/** The destination gets the sum of the sources. */
cl_int clEnqueueReduceBuffer(cl_command_queue queue, cl_uint count, cl_mem* sources, cl_mem destination,
                             size_t* sourceOffsets, size_t destinationOffset, size_t cb, cl_channel_type type,
                             cl_uint waitCount, const cl_event* waitList, cl_event* event);

/** Every destination gets the sum of the sources. */
cl_int clEnqueueAllReduceBuffer(cl_command_queue* queues, cl_uint count, cl_mem* sources, cl_mem* destinations,
                                size_t* sourceOffsets, size_t* destinationOffsets, size_t cb, cl_channel_type type,
                                cl_uint waitCount, const cl_event* waitList, cl_event* events);

/** Destination i gets block i of the sum of the sources. */
cl_int clEnqueueReduceScatterBuffer(cl_command_queue* queues, cl_uint count, cl_mem* sources, cl_mem* destinations,
                                    size_t* sourceOffsets, size_t* destinationOffsets, size_t cb, cl_channel_type type,
                                    cl_uint waitCount, const cl_event* waitList, cl_event* events);

/** Destination i gets the sum of sources 0 to i. */
cl_int clEnqueueScanBuffer(cl_command_queue* queues, cl_uint count, cl_mem* sources, cl_mem* destinations,
                           size_t* sourceOffsets, size_t* destinationOffsets, size_t cb, cl_channel_type type,
                           cl_uint waitCount, const cl_event* waitList, cl_event* events);

/** From now on the device always holds the buffer's latest copy. Not for a sub-buffer or an image. */
cl_int clAttachBufferToDevice(cl_mem buffer, cl_device_id device);

#ifdef __cplusplus
}
#endif
