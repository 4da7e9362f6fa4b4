// An OpenCL library that imitates Arm's import of a dma-buf. Every other function is that of the library it links.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size) {
    static const char extensions[] = "cl_arm_import_memory cl_arm_import_memory_dma_buf";
    if (name != CL_DEVICE_EXTENSIONS) {
        cl_int (*real)(cl_device_id, cl_device_info, size_t, void *, size_t *);
        *(void **)&real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetDeviceInfo");
        return real(device, name, room, value, size);
    }
    if (value && room < sizeof extensions) return CL_INVALID_VALUE;
    if (value) memcpy(value, extensions, sizeof extensions);
    if (size) *size = sizeof extensions;
    return CL_SUCCESS;
}

static cl_mem import(cl_context context, cl_mem_flags flags, const cl_import_properties_arm *properties, void *memory,
                     size_t size, cl_int *status) {
    if (properties[1] != CL_IMPORT_TYPE_DMA_BUF_ARM) return *status = CL_INVALID_PROPERTY, NULL;
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *(int *)memory, 0);
    if (start == MAP_FAILED) return *status = CL_INVALID_OPERATION, NULL;
    return clCreateBuffer(context, flags | CL_MEM_USE_HOST_PTR, size, start, status);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
    (void)platform;
    return strcmp(name, "clImportMemoryARM") == 0 ? __extension__(void *) import : NULL;
}
