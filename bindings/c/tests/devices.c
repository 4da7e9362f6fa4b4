// Shares a queue and buffers with the application's own OpenCL, maps and imports memory, and loads bundles.
#define _POSIX_C_SOURCE 200809L
#define CL_TARGET_OPENCL_VERSION 120
#include "check.h"
#include <CL/cl.h>
#include <linux/dma-buf.h>
#include <unistd.h>

static clops_op op;

static void adopted(void) {
    cl_platform_id platform;
    cl_device_id id;
    CHECK(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL) == CL_SUCCESS);
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, id, 0, NULL);
    float ring[8] = {0.5f, -0.5f, 2.5f, 3};
    cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof ring, ring, NULL);

    clops_device *device;
    clops_runner *runner;
    clops_tensor x = tensor_of(CLOPS_DTYPE_F32, SHAPE(4), NULL, 0), y, same;
    FAILS(clops_device_adopt("no-such-library.so", queue, &device), NO_DEVICE, "no-such-library.so");
    FAILS(clops_device_adopt("libOpenCL.so.1", NULL, &device), ARGUMENT, "queue is NULL");
    OK(clops_device_adopt("libOpenCL.so.1", queue, &device));
    OK(clops_buffer_adopt(device, memory, &x.buffer));
    y = same = x, y.offset = 4;
    OK(clops_buffer_adopt(device, memory, &same.buffer));
    void *raw_queue, *raw_memory;
    OK(clops_device_queue(device, &raw_queue));
    OK(clops_buffer_memory(x.buffer, &raw_memory));
    CHECK(raw_queue == queue && raw_memory == memory);

    OK(clops_floor(&op));
    OK(clops_op_configure(&op, device, &x, 1, NULL, 0, &runner));
    OK(clops_device_free(device));
    FAILS(clops_runner_run(runner, &x, 1, &same, 1), ARGUMENT, "output 0 may share bytes with input 0");
    FAILS(clops_runner_run(runner, &x, 1, TENSORS(F32(SHAPE(4), 0, 0, 0, 0))), ARGUMENT, "needs its buffer");
    FAILS(clops_op_run(&op, &x, 1, &y, 1), ARGUMENT, "input 0: it lies on a device");
    y.offset = 5;
    FAILS(clops_runner_run(runner, &x, 1, &y, 1), ARGUMENT, "needs a buffer of 9 elements, found 8");
    y.offset = 4;
    OK(clops_runner_run(runner, &x, 1, &y, 1));
    CHECK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof ring, ring, 0, NULL, NULL) == CL_SUCCESS);
    CHECK(memcmp(ring + 4, BYTES(float, 0, -1, 2, 3)) == 0);

    OK(clops_runner_free(runner));
    OK(clops_buffer_free(x.buffer));
    OK(clops_buffer_free(same.buffer));
    CHECK(!clReleaseMemObject(memory) && !clReleaseCommandQueue(queue) && !clReleaseContext(context));
}

static void mapped(clops_device *device) {
    clops_device *second;
    clops_buffer *buffer;
    void *data;
    size_t size;
    char text[4];
    OK(clops_device_new_queue(device, &second));
    OK(clops_buffer_new(second, 3, true, &buffer));
    OK(clops_buffer_map(buffer, &data, &size));
    CHECK(size == 3);
    memcpy(data, "abc", 3);
    OK(clops_buffer_unmap(buffer));
    OK(clops_device_flush(second));
    OK(clops_device_finish(second));
    OK(clops_buffer_read(buffer, text, 3));
    CHECK(memcmp(text, "abc", 3) == 0);
    FAILS(clops_buffer_read(buffer, text, 4), ARGUMENT, "3 bytes, but 4");
    OK(clops_buffer_map(buffer, &data, NULL));
    OK(clops_buffer_free(buffer));
    FAILS(clops_buffer_import_dma_buf(device, -1, 16, &buffer), ARGUMENT, "descriptor is -1");
    FAILS(clops_buffer_import_dma_buf(device, 2, 16, &buffer), UNSUPPORTED, "cl_arm_import_memory_dma_buf");
    OK(clops_device_free(second));
}

// A file stands in for a dma-buf, and would refuse to synchronise its caches.
static int synchronised;
int ioctl(int descriptor, unsigned long request, ...) {
    (void)descriptor;
    return request == DMA_BUF_IOCTL_SYNC ? (synchronised++, 0) : -1;
}

static void imported(const clops_device *plain) {
    float ring[8] = {0.5f, -0.5f, 2.5f, 3};
    FILE *file = tmpfile();
    CHECK(pwrite(fileno(file), ring, sizeof ring, 0) == sizeof ring);

    clops_device *device;
    clops_runner *runner;
    void *queue, *data;
    size_t size;
    clops_tensor x = tensor_of(CLOPS_DTYPE_F32, SHAPE(4), NULL, 0), y;
    OK(clops_device_queue(plain, &queue));
    OK(clops_device_adopt("./arm_import.so", queue, &device));
    OK(clops_buffer_import_dma_buf(device, fileno(file), sizeof ring, &x.buffer));
    y = x, y.offset = 4;
    OK(clops_floor(&op));
    OK(clops_op_configure(&op, device, &x, 1, NULL, 0, &runner));
    OK(clops_runner_run(runner, &x, 1, &y, 1));
    OK(clops_buffer_map(x.buffer, &data, &size));
    CHECK(size == sizeof ring && memcmp((float *)data + 4, BYTES(float, 0, -1, 2, 3)) == 0);
    OK(clops_buffer_unmap(x.buffer));
    CHECK(synchronised == 2);

    OK(clops_runner_free(runner));
    OK(clops_buffer_free(x.buffer));
    OK(clops_device_free(device));
    // The descriptor is still the caller's, and the result is in its memory.
    CHECK(pread(fileno(file), ring, sizeof ring, 0) == sizeof ring && fclose(file) == 0);
    CHECK(memcmp(ring + 4, BYTES(float, 0, -1, 2, 3)) == 0);
}

static void bundles(clops_device *device) {
    clops_device *fresh;
    clops_runner *runner;
    clops_tensor x = tensor_of(CLOPS_DTYPE_F32, SHAPE(4), NULL, 0);
    size_t size, whole;
    OK(clops_floor(&op));
    OK(clops_op_configure(&op, device, &x, 1, NULL, 0, &runner));
    OK(clops_runner_export_bundle(runner, NULL, 0, &size));
    OK(clops_device_export_bundle(device, NULL, 0, &whole));
    CHECK(size == whole);
    char *bundle = malloc(size);
    FAILS(clops_runner_export_bundle(runner, bundle, size - 1, &size), ARGUMENT, "more than the limit");
    OK(clops_runner_export_bundle(runner, bundle, size, &size));
    OK(clops_runner_free(runner));

    OK(clops_device_open(0, &fresh));
    FAILS(clops_device_load_bundle(fresh, bundle, size - 1, false), BUNDLE, "damaged");
    OK(clops_device_load_bundle(fresh, bundle, size, false));
    free(bundle);
    OK(clops_op_configure(&op, fresh, &x, 1, NULL, 0, &runner));
    OK(clops_runner_free(runner));
    OK(clops_reverse(&op, AXES(0)));
    FAILS(clops_op_configure(&op, fresh, &x, 1, NULL, 0, &runner), BUNDLE, "the bundle lacks");
    x.dtype = CLOPS_DTYPE_F64;
    OK(clops_elementwise(&op, CLOPS_FUNCTION_SQRT));
    FAILS(clops_op_configure(&op, device, &x, 1, NULL, 0, &runner), UNSUPPORTED, "CPU only");
    OK(clops_device_free(fresh));
}

int main(void) {
    clops_device *device;
    const char *name;
    size_t count;
    OK(clops_device_count(&count));
    FAILS(clops_device_open(count, &device), NO_DEVICE, "there is no device");
    OK(clops_device_open(0, &device));
    OK(clops_device_describe(device, &name, NULL));
    printf("device: %s\n", name);
    adopted();
    mapped(device);
    imported(device);
    bundles(device);
    OK(clops_device_free(device));
}
