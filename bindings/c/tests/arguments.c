// Bad arguments are errors that name their numbers, DLPack converts, and the structs keep their layout.
#include "check.h"
#include <dlpack/dlpack.h>

static clops_op op;

static void bad_arguments(void) {
    float memory[8] = {0.5f, 1.5f, 2.5f, 3.5f};
    clops_tensor x = tensor_of(CLOPS_DTYPE_F32, SHAPE(4), memory, sizeof memory), y = x, bad;
    y.offset = 4;
    FAILS(clops_op_run(&op, &x, 1, &y, 1), ARGUMENT, "holds no operator");
    FAILS(clops_floor(NULL), ARGUMENT, "op is NULL");
    OK(clops_floor(&op));
    FAILS(clops_op_run(&op, NULL, 1, &y, 1), ARGUMENT, "inputs is NULL");
    FAILS(clops_op_run(&op, &x, 1, &y, 0), INVALID, "expected 1 outputs, found 0");
    FAILS(clops_op_run(&op, TENSORS(x, x), &y, 1), INVALID, "expected 1 inputs, found 2");
    FAILS(clops_op_run(&op, TENSORS(x, x, x, x, x, x, x, x, x), &y, 1), ARGUMENT, "limit of 8");
#define WITH(change, status, words) (bad = y, change, FAILS(clops_op_run(&op, &x, 1, &bad, 1), status, words))
    WITH(bad.data = NULL, ARGUMENT, "output 0: its data is NULL");
    WITH(bad.bytes = 31, ARGUMENT, "needs a buffer of 8 elements, found 7");
    WITH(bad.offset = 3, ARGUMENT, "output 0 may share bytes with input 0");
    WITH(bad.strides[0] = 0, ARGUMENT, "overlap");
    WITH(bad.strides[0] = -2, INVALID, "2 elements before the start");
    WITH(bad.strides[0] = INT64_MIN, INVALID, "overflows");
    WITH(bad.dtype = 99, ARGUMENT, "99 is not a value of clops_dtype");
    WITH(bad.dtype = CLOPS_DTYPE_I32, INVALID, "expected type f32, found i32");
    WITH(bad.rank = 9, INVALID, "rank 9");
    WITH(bad.shape[0] = -1, ARGUMENT, "an extent is -1");
    WITH(bad.reserved[6] = 1, ARGUMENT, "reserved");
    FAILS(clops_op_run_with_scratch(&op, &x, 1, &y, 1, (size_t *)(void *)memory, 1, NULL), ARGUMENT, "scratch");
    CHECK(memory[4] == 0 && memory[7] == 0);

    // Two parts of one array may be an input and an output.
    OK(clops_tensor_narrow(&x, 0, 1, 3));
    OK(clops_tensor_narrow(&y, -1, 0, 3));
    OK(clops_op_run(&op, &x, 1, &y, 1));
    CHECK(memcmp(memory + 4, BYTES(float, 1, 2, 3, 0)) == 0);

    OK(clops_top_k(&op, 0, 3, true, CLOPS_DTYPE_I32));
    FAILS(clops_op_run(&op, &x, 1, TENSORS(y, y)), ARGUMENT, "output 1 may share bytes with output 0");
    FAILS(clops_op_run(&op, &x, 1, TENSORS(y, I32(SHAPE(3), 0, 0, 0))), ARGUMENT, "scratch memory are needed");
    FAILS(clops_elementwise(&op, 999), ARGUMENT, "999 is not a value of clops_function");
    FAILS(clops_op_run(&op, &x, 1, &y, 1), ARGUMENT, "holds no operator");
    FAILS(clops_reverse(&op, AXES(0, 1, 2, 3, 4, 5, 6, 7, 8)), ARGUMENT, "9 axes");
    FAILS(clops_split(&op, 0, NULL, 2, 2), ARGUMENT, "no piece 2");
    FAILS(clops_scatter(&op, CLOPS_REDUCTION_ADD, CLOPS_START_ZEROS, NULL, false), ARGUMENT, "like is NULL");

    clops_runner *runner = (clops_runner *)(void *)memory;
    OK(clops_reverse(&op, AXES(3)));
    FAILS(clops_op_configure(&op, NULL, &x, 1, NULL, 0, &runner), INVALID, "axis 3 is out of range for rank 1");
    CHECK(runner == NULL);
    FAILS(clops_runner_run(runner, &x, 1, &y, 1), ARGUMENT, "runner is NULL");
    OK(clops_runner_free(runner));
}

static void dlpack(void) {
    int16_t memory[] = {0, 1, 2, 3, 4, 5, 6}, dense[6];
    DLTensor given = {memory, {kDLCPU, 0}, 2, {kDLInt, 16, 1}, (int64_t[]){2, 3}, (int64_t[]){-3, 1}, 8}, back;
    clops_tensor x, y = tensor_of(CLOPS_DTYPE_I16, SHAPE(2, 3), dense, sizeof dense);
    OK(clops_tensor_from_dlpack(&x, &given));
    OK(clops_reverse(&op, NULL, 0));
    OK(clops_op_run(&op, &x, 1, &y, 1));
    CHECK(memcmp(dense, BYTES(int16_t, 4, 5, 6, 1, 2, 3)) == 0);
    OK(clops_tensor_to_dlpack(&x, &back));
    CHECK((char *)back.data + back.byte_offset == (char *)(memory + 4) && back.ndim == 2 && back.strides[0] == -3);
    CHECK(back.device.device_type == kDLCPU && memcmp(&back.dtype, &given.dtype, sizeof back.dtype) == 0);

    given.strides = NULL, given.byte_offset = 0, given.dtype.code = kDLBfloat;
    OK(clops_tensor_from_dlpack(&x, &given));
    CHECK(x.dtype == CLOPS_DTYPE_BF16 && x.strides[0] == 3 && x.bytes == 12);
    given.dtype.lanes = 4;
    FAILS(clops_tensor_from_dlpack(&x, &given), ARGUMENT, "4 lanes");
    given.device.device_type = kDLCUDA;
    FAILS(clops_tensor_from_dlpack(&x, &given), ARGUMENT, "DLDeviceType");
}

// Programs that are already built depend on these. A new field takes the place of reserved words.
static void layout(void) {
    size_t sizes[] = {sizeof(clops_tensor), sizeof(clops_op), sizeof(clops_frame), sizeof(clops_model_input),
                      sizeof(clops_detect_options), sizeof(clops_reduce_options), sizeof(clops_cut_input)};
    size_t places[] = {offsetof(clops_tensor, zero_point), offsetof(clops_frame, is_mirrored), offsetof(clops_model_input, fill)};
    CHECK(memcmp(sizes, BYTES(size_t, 208, 512, 160, 112, 64, 40, 248)) == 0);
    CHECK(memcmp(places, BYTES(size_t, 176, 125, 76)) == 0);
    CHECK(CLOPS_DTYPE_QI8 == 14 && CLOPS_FUNCTION_WHERE == 23 && CLOPS_FORMAT_RGB565 == 10 && CLOPS_ERROR_INTERNAL == 9);
}

int main(void) {
    CHECK(*clops_last_error() == 0);
    bad_arguments();
    dlpack();
    layout();
}
