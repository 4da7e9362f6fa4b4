// Floor, scatter, reverse and concatenate from C, with no operating system, C library or heap.
// tests/firmware builds it and runs it on QEMU's mps2-an386.
#include <clops.h>

enum { SYS_WRITE0 = 0x04, SYS_EXIT = 0x18, APPLICATION_EXIT = 0x20026, RUN_TIME_ERROR = 0x20023 };

static void semihost(uintptr_t call, uintptr_t argument) {
    register uintptr_t r0 __asm__("r0") = call, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void say(const char *text) { semihost(SYS_WRITE0, (uintptr_t)text); }

// The only function that the library needs, for a fault in itself.
_Noreturn void abort(void) {
    for (;;) semihost(SYS_EXIT, RUN_TIME_ERROR);
}

static void check(bool is_right) {
    if (!is_right) abort();
}

static clops_tensor tensor(clops_dtype dtype, int64_t rows, int64_t columns, const void *data, size_t bytes) {
    clops_tensor made;
    check(clops_tensor_init(&made, dtype, (int64_t[]){rows, columns}, 2, (void *)data, bytes) == CLOPS_OK);
    return made;
}

static void run(void) {
    static const float heights[] = {1.5f, 2.5f, -0.5f}, expected[] = {3, 0, -1, -1, 0, 3};
    static const int32_t cells[] = {0, 0, 1};
    float whole[3], grid[3], mirrored[3], joined[6];
    clops_tensor inputs[2], output;
    clops_op op;

    inputs[0] = tensor(CLOPS_DTYPE_F32, 3, 1, heights, sizeof heights);
    output = tensor(CLOPS_DTYPE_F32, 3, 1, whole, sizeof whole);
    check(!clops_floor(&op) && !clops_op_run(&op, inputs, 1, &output, 1));

    inputs[0] = tensor(CLOPS_DTYPE_I32, 3, 1, cells, sizeof cells), inputs[1] = output;
    output.data = grid;
    check(!clops_scatter(&op, CLOPS_REDUCTION_ADD, CLOPS_START_ZEROS, &output, false));
    check(!clops_op_run(&op, inputs, 2, &output, 1));

    inputs[0] = inputs[1] = output, inputs[1].data = mirrored;
    check(!clops_reverse(&op, (int32_t[]){0}, 1) && !clops_op_run(&op, inputs, 1, &inputs[1], 1));

    output = tensor(CLOPS_DTYPE_F32, 3, 2, joined, sizeof joined);
    check(!clops_concat(&op, 1) && !clops_op_run(&op, inputs, 2, &output, 1));
    for (int i = 0; i < 6; i++) check(joined[i] == expected[i]);
    say("the grid is right\n");

    check(!clops_reverse(&op, (int32_t[]){3}, 1) && clops_op_run(&op, inputs, 1, &inputs[1], 1) == CLOPS_ERROR_INVALID);
#ifdef WITH_MESSAGES
    say(clops_last_error());
    say("\n");
#endif
}

extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];

void reset(void) {
    // Full access to the floating-point unit.
    *(volatile uint32_t *)0xe000ed88 |= 0xf << 20;
    __asm__ volatile("dsb; isb");
    for (uint32_t *word = data_start; word < bss_end; word++) *word = word < data_end ? data_image[word - data_start] : 0;
    // Called through a pointer, so that no float is touched before this point.
    void (*volatile entry)(void) = run;
    entry();
    semihost(SYS_EXIT, APPLICATION_EXIT);
}

// The stack, the reset, and the two faults that are always on.
__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, abort, abort}};
