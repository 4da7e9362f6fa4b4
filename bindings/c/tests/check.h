// What the C tests share. A failed check ends the program.
#include <clops.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define CHECK(condition) \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: %s\n  last error: %s\n", __FILE__, __LINE__, #condition, clops_last_error()), exit(1)))
#define OK(call) CHECK((call) == CLOPS_OK)
#define FAILS(call, status, words) CHECK((call) == CLOPS_ERROR_##status && strstr(clops_last_error(), words))

// Each of these stands for two arguments: an array, and its length or size.
#define LIST(type, ...) (type[]){__VA_ARGS__}, COUNT(((type[]){__VA_ARGS__}))
#define BYTES(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})
#define SHAPE(...) LIST(int64_t, __VA_ARGS__)
#define AXES(...) LIST(int32_t, __VA_ARGS__)
#define TENSORS(...) LIST(clops_tensor, __VA_ARGS__)

static inline clops_tensor tensor_of(clops_dtype dtype, const int64_t *shape, size_t rank, void *data, size_t bytes) {
    clops_tensor tensor;
    OK(clops_tensor_init(&tensor, dtype, shape, rank, data, bytes));
    return tensor;
}

#define U8(shape, ...) tensor_of(CLOPS_DTYPE_U8, shape, BYTES(uint8_t, __VA_ARGS__))
#define I32(shape, ...) tensor_of(CLOPS_DTYPE_I32, shape, BYTES(int32_t, __VA_ARGS__))
#define F32(shape, ...) tensor_of(CLOPS_DTYPE_F32, shape, BYTES(float, __VA_ARGS__))
#define BOOL(shape, ...) tensor_of(CLOPS_DTYPE_BOOL, shape, BYTES(uint8_t, __VA_ARGS__))

// The same tensor in a new buffer, which the caller frees.
static inline clops_tensor uploaded(const clops_device *device, clops_tensor tensor) {
    OK(clops_buffer_new(device, tensor.bytes, false, &tensor.buffer));
    if (tensor.data) OK(clops_buffer_write(tensor.buffer, tensor.data, tensor.bytes));
    return tensor;
}
