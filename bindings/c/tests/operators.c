// Every operator gives known values: at once, configured, and as a pipeline. With an argument, also on a device.
#include "check.h"

static clops_op op;
static clops_device *device;

static void check_runner(clops_runner *runner, bool is_on_device, const clops_tensor *given, size_t count,
                         const clops_tensor *results, size_t result_count) {
    clops_tensor inputs[8], outputs[4];
    for (size_t i = 0; i < count; i++) inputs[i] = is_on_device ? uploaded(device, given[i]) : given[i];
    for (size_t i = 0; i < result_count; i++) {
        outputs[i] = results[i];
        outputs[i].data = memset(malloc(results[i].bytes), 0x55, results[i].bytes);
        if (is_on_device) outputs[i] = uploaded(device, outputs[i]);
    }
    OK(clops_runner_run(runner, inputs, count, outputs, result_count));
    for (size_t i = 0; i < result_count; i++) {
        if (is_on_device) OK(clops_buffer_read(outputs[i].buffer, outputs[i].data, outputs[i].bytes));
        CHECK(memcmp(outputs[i].data, results[i].data, results[i].bytes) == 0);
        free(outputs[i].data);
        OK(clops_buffer_free(outputs[i].buffer));
    }
    for (size_t i = 0; i < count; i++) OK(clops_buffer_free(inputs[i].buffer));
    OK(clops_runner_free(runner));
}

static void check_as_pipeline(const clops_tensor *inputs, size_t count, const clops_tensor *results, size_t result_count) {
    clops_builder *builder;
    clops_pipeline *pipeline;
    clops_runner *runner;
    clops_value given[8], made[4];
    OK(clops_builder_new(&builder));
    for (size_t i = 0; i < count; i++) OK(clops_builder_input(builder, &inputs[i], &given[i]));
    OK(clops_builder_add(builder, &op, given, count, made, result_count));
    OK(clops_builder_finish(builder, made, result_count, &pipeline));
    OK(clops_pipeline_configure(pipeline, NULL, 2, &runner));
    OK(clops_builder_free(builder));
    OK(clops_pipeline_free(pipeline));
    check_runner(runner, false, inputs, count, results, result_count);
}

// `expected` is the first of `result_count` outputs.
static void check(const char *what, size_t result_count, const clops_tensor *inputs, size_t count, clops_tensor expected) {
    clops_tensor results[4];
    clops_runner *runner;
    size_t words;
    puts(what);
    OK(clops_op_infer(&op, inputs, count, results, result_count, &words));
    CHECK(results[0].bytes == expected.bytes && memcmp(results[0].shape, expected.shape, sizeof expected.shape) == 0);
    for (size_t i = 0; i < result_count; i++) results[i].data = malloc(results[i].bytes);
    size_t *scratch = malloc(words * sizeof *scratch);
    OK(clops_op_run_with_scratch(&op, inputs, count, results, result_count, scratch, words, NULL));
    CHECK(memcmp(results[0].data, expected.data, expected.bytes) == 0);

    for (int is_on_device = 0; is_on_device <= (device != NULL); is_on_device++) {
        OK(clops_op_configure(&op, is_on_device ? device : NULL, inputs, count, NULL, 0, &runner));
        check_runner(runner, is_on_device, inputs, count, results, result_count);
    }
    check_as_pipeline(inputs, count, results, result_count);
    for (size_t i = 0; i < result_count; i++) free(results[i].data);
    free(scratch);
}

#define GIVES(call, ...) (OK(call), check(#call, 1, __VA_ARGS__))
#define SELECTS(outputs, call, ...) (OK(call), check(#call, outputs, __VA_ARGS__))

static void movement(void) {
    clops_tensor x = U8(SHAPE(2, 3), 1, 2, 3, 4, 5, 6), row = U8(SHAPE(3), 1, 2, 3);
    GIVES(clops_reverse(&op, AXES(-1)), &x, 1, U8(SHAPE(2, 3), 3, 2, 1, 6, 5, 4));
    GIVES(clops_reverse_by(&op, CLOPS_AXIS_ORDER_INNERMOST_FIRST), TENSORS(x, I32(SHAPE(1), 1)), U8(SHAPE(2, 3), 4, 5, 6, 1, 2, 3));
    GIVES(clops_concat(&op, 1), TENSORS(x, U8(SHAPE(2, 1), 7, 8)), U8(SHAPE(2, 4), 1, 2, 3, 7, 4, 5, 6, 8));
    GIVES(clops_stack(&op, 1), TENSORS(row, row), U8(SHAPE(3, 2), 1, 1, 2, 2, 3, 3));
    GIVES(clops_slice(&op, LIST(clops_range, {1, -1, INT64_MIN, -2})), &x, 1, U8(SHAPE(2, 2), 3, 1, 6, 4));
    GIVES(clops_split(&op, 1, LIST(size_t, 1, 2), 1), &x, 1, U8(SHAPE(2, 2), 2, 3, 5, 6));
    GIVES(clops_split(&op, 1, NULL, 2, 1), &x, 1, U8(SHAPE(2, 1), 3, 6));
    GIVES(clops_transpose(&op, AXES(1, 0)), &x, 1, U8(SHAPE(3, 2), 1, 4, 2, 5, 3, 6));
    GIVES(clops_tile(&op, SHAPE(2)), &row, 1, U8(SHAPE(6), 1, 2, 3, 1, 2, 3));
    GIVES(clops_broadcast(&op, SHAPE(2, 3)), &row, 1, U8(SHAPE(2, 3), 1, 2, 3, 1, 2, 3));
    int64_t pads[] = {2, -1};
    GIVES(clops_pad(&op, pads, 1, CLOPS_PAD_MODE_EDGE), &row, 1, U8(SHAPE(4), 1, 1, 1, 2));
    GIVES(clops_pad_constant(&op, pads, 1, CLOPS_DTYPE_U8, &(uint8_t){9}), &row, 1, U8(SHAPE(4), 9, 9, 1, 2));
    clops_tensor halves = F32(SHAPE(2), 0.5f, 0.5f);
    GIVES(clops_fill(&op, &halves, halves.data), NULL, 0, halves);
    clops_tensor deep = U8(SHAPE(1, 4, 1, 2), 1, 2, 3, 4, 5, 6, 7, 8), wide = U8(SHAPE(1, 1, 2, 4), 1, 3, 2, 4, 5, 7, 6, 8);
    GIVES(clops_depth_to_space(&op, 2, CLOPS_DEPTH_ORDER_DCR), &deep, 1, wide);
    GIVES(clops_space_to_depth(&op, 2, CLOPS_DEPTH_ORDER_CRD), &wide, 1, deep);
}

static void arithmetic(void) {
    clops_tensor x = F32(SHAPE(3), -1.5f, 2.5f, 0.75f), codes = U8(SHAPE(3), 7, 15, 12);
    GIVES(clops_floor(&op), &x, 1, F32(SHAPE(3), -2, 2, 0));
    GIVES(clops_ceil(&op), &x, 1, F32(SHAPE(3), -1, 3, 1));
    GIVES(clops_round(&op), &x, 1, F32(SHAPE(3), -2, 2, 1));
    GIVES(clops_trunc(&op), &x, 1, F32(SHAPE(3), -1, 2, 0));
    GIVES(clops_cast(&op, CLOPS_DTYPE_U8), &x, 1, U8(SHAPE(3), 0, 2, 0));
    GIVES(clops_quantize(&op, CLOPS_DTYPE_QU8, 0.5f, 10), &x, 1, codes);
    clops_tensor scales = F32(SHAPE(3), 0.5f, 0.25f, 0.75f), zeros = U8(SHAPE(3), 10, 5, 11);
    GIVES(clops_quantize_axis(&op, 0), TENSORS(x, scales, zeros), codes);
    GIVES(clops_dequantize_axis(&op, 0, CLOPS_DTYPE_F32), TENSORS(codes, scales, zeros), x);
    uint8_t table[256] = {[7] = 1, [12] = 3, [15] = 2};
    GIVES(clops_look_up(&op), TENSORS(codes, tensor_of(CLOPS_DTYPE_U8, SHAPE(256), table, 256)), U8(SHAPE(3), 1, 2, 3));
    codes.dtype = CLOPS_DTYPE_QU8, codes.scale = 0.5f, codes.zero_point = 10;
    GIVES(clops_dequantize(&op, CLOPS_DTYPE_F32), &codes, 1, F32(SHAPE(3), -1.5f, 2.5f, 1));
    GIVES(clops_requantize(&op, CLOPS_DTYPE_QU8, 0.25f, 100), &codes, 1, U8(SHAPE(3), 94, 110, 104));
    GIVES(clops_elementwise(&op, CLOPS_FUNCTION_SUB), TENSORS(x, F32(SHAPE(1), 1)), F32(SHAPE(3), -2.5f, 1.5f, -0.25f));
    GIVES(clops_elementwise(&op, CLOPS_FUNCTION_WHERE), TENSORS(BOOL(SHAPE(3), 1, 0, 0), x, scales), F32(SHAPE(3), -1.5f, 0.25f, 0.75f));
}

static void indexed(void) {
    clops_tensor x = I32(SHAPE(2, 2), 1, 2, 3, 4), at = I32(SHAPE(2, 1), 1, -1), row = I32(SHAPE(3), 10, 20, 30);
    clops_tensor updates = I32(SHAPE(2), 4, 6);
    GIVES(clops_gather(&op, 1), TENSORS(x, I32(SHAPE(1), 1)), I32(SHAPE(2, 1), 2, 4));
    GIVES(clops_gather_nd(&op, 1), TENSORS(x, at), I32(SHAPE(2), 2, 4));
    GIVES(clops_gather_elements(&op, 0), TENSORS(x, at), I32(SHAPE(2, 1), 3, 3));
    GIVES(clops_gather_or_zero(&op, 0), TENSORS(updates, I32(SHAPE(2), 1, 7)), I32(SHAPE(2), 6, 0));
    GIVES(clops_gather_nd_or_zero(&op, 0), TENSORS(updates, I32(SHAPE(2, 1), 1, 7)), I32(SHAPE(2), 6, 0));
    GIVES(clops_gather_elements_or_zero(&op, 0), TENSORS(updates, I32(SHAPE(2), 1, 7)), I32(SHAPE(2), 6, 0));
    GIVES(clops_scatter(&op, CLOPS_REDUCTION_MIN, CLOPS_START_EMPTY, &row, true), TENSORS(at, updates), I32(SHAPE(3), 0, 4, 6));
    GIVES(clops_scatter(&op, CLOPS_REDUCTION_ADD, CLOPS_START_DATA, NULL, false), TENSORS(row, at, updates), I32(SHAPE(3), 10, 24, 30));
    GIVES(clops_scatter(&op, CLOPS_REDUCTION_SUB, CLOPS_START_ZEROS, &row, true), TENSORS(at, updates), I32(SHAPE(3), 0, -4, -6));
    GIVES(clops_scatter_mean(&op, CLOPS_START_DATA, NULL, true), TENSORS(row, at, updates), I32(SHAPE(3), 10, 12, 18));
    GIVES(clops_scatter_elements(&op, 1, CLOPS_REDUCTION_UPDATE, CLOPS_START_DATA, NULL, true), TENSORS(x, at, at), I32(SHAPE(2, 2), 1, 1, 3, -1));

    OK(clops_gather(&op, 0));
    FAILS(clops_op_run(&op, TENSORS(row, updates), TENSORS(I32(SHAPE(2), 0, 0))), INVALID, "2 out of range");

    size_t skipped;
    OK(clops_scatter(&op, CLOPS_REDUCTION_MUL, CLOPS_START_IN_PLACE, &row, false));
    OK(clops_op_run_with_scratch(&op, TENSORS(at, updates), &row, 1, NULL, 0, &skipped));
    CHECK(skipped == 1 && clops_last_skipped() == 1 && memcmp(row.data, BYTES(int32_t, 10, 80, 30)) == 0);
    clops_runner *runner;
    OK(clops_op_configure(&op, NULL, TENSORS(at, updates), &row, 1, &runner));
    OK(clops_runner_run(runner, TENSORS(I32(SHAPE(2, 1), 3, 4), updates), &row, 1));
    OK(clops_runner_skipped(runner, &skipped));
    CHECK(skipped == 2);
    OK(clops_runner_free(runner));
}

static void selecting(void) {
    clops_tensor x = F32(SHAPE(2, 3), 3, 1, 3, 0, 5, 9);
    clops_reduce_options first_two = {.first = 2, .keeps_axes = true}, last = {.takes_last = true};
    GIVES(clops_reduce(&op, CLOPS_AGGREGATE_SUM, AXES(1), &first_two), &x, 1, F32(SHAPE(2, 1), 4, 5));
    GIVES(clops_reduce(&op, CLOPS_AGGREGATE_SUM, AXES(1), NULL), TENSORS(U8(SHAPE(1, 2), 200, 100)), tensor_of(CLOPS_DTYPE_U64, SHAPE(1), BYTES(uint64_t, 300)));
    GIVES(clops_reduce(&op, CLOPS_AGGREGATE_SUM, AXES(1), &(clops_reduce_options){.keeps_type = true}), TENSORS(U8(SHAPE(1, 2), 200, 100)), U8(SHAPE(1), 44));
    GIVES(clops_argmax(&op, AXES(1), CLOPS_DTYPE_U8, &last), &x, 1, U8(SHAPE(2), 2, 2));
    GIVES(clops_argmin(&op, AXES(1), CLOPS_DTYPE_U8, NULL), &x, 1, U8(SHAPE(2), 1, 0));
    GIVES(clops_softmax(&op, 0), TENSORS(F32(SHAPE(2), 7, 7)), F32(SHAPE(2), 0.5f, 0.5f));
    SELECTS(2, clops_top_k(&op, 1, 2, false, CLOPS_DTYPE_I32), &x, 1, F32(SHAPE(2, 2), 1, 3, 0, 5));
    SELECTS(3, clops_compress(&op, 1, 2), TENSORS(x, BOOL(SHAPE(3), 0, 0, 1)), F32(SHAPE(2, 2), 3, 0, 9, 0));
    SELECTS(3, clops_non_zero(&op, 2, CLOPS_DTYPE_I32), TENSORS(U8(SHAPE(4), 0, 1, 0, 1)), I32(SHAPE(2, 1), 1, 3));
    clops_tensor boxes = F32(SHAPE(1, 2, 4), 0, 0, 4, 4, 0, 0, 4, 5), scores = F32(SHAPE(1, 1, 2), 0.6f, 0.8f);
    SELECTS(2, clops_non_max_suppression(&op, 1, 0.5f, &(float){0.1f}, false, CLOPS_DTYPE_I32), TENSORS(boxes, scores), I32(SHAPE(1, 3), 0, 0, 1));
    clops_detect_options options;
    OK(clops_detect_options_init(&options));
    options.most = 1;
    clops_tensor head = F32(SHAPE(6, 2), 10, 11, 20, 20, 8, 8, 4, 4, 0.1f, 0.2f, 0.7f, 0.9f);
    SELECTS(4, clops_detect(&op, &options), &head, 1, F32(SHAPE(1, 6), 7, 18, 15, 22, 0.9f, 1));
    options.size[0] = 64, options.size[1] = 32;
    SELECTS(4, clops_detect(&op, &options), TENSORS(F32(SHAPE(5, 1), 0.5f, 0.5f, 0.25f, 0.25f, 1)), F32(SHAPE(1, 6), 24, 12, 40, 20, 1, 0));

    // Two boxes of two classes, and a row of angles or extras.
    head = F32(SHAPE(7, 2), 0, 2, 0, 0, 8, 10, 8, 8, 0.75f, 0, 0.5f, 0.25f, 0, 4);
    options.score = 0, options.classes = 2, options.has_corners = options.is_across_classes = options.is_joined = true;
    SELECTS(4, clops_detect(&op, &options), &head, 1, F32(SHAPE(1, 6), 0, 0, 10, 8, 0.75f, 0));
    options.is_weighted = true, options.extras = 1;
    FAILS(clops_detect(&op, &options), ARGUMENT, "exclude each other");
    options.is_joined = false;
    SELECTS(4, clops_detect(&op, &options), &head, 1, F32(SHAPE(1, 7), 0.5f, 0, 8.5f, 8, 0.75f, 0, 1));
    options.most = 3, options.extras = 0, options.is_weighted = options.is_across_classes = false;
    options.iou = 0.65f, options.is_turned = options.is_multi_label = true;
    SELECTS(4, clops_detect(&op, &options), &head, 1, F32(SHAPE(3, 6), 0, 0, 8, 8, 0.75f, 0, 0, 0, 8, 8, 0.5f, 1, 0, 0, 0, 0, 0, 0));
}

static void pictures(void) {
    uint8_t nv12[] = {1, 2, 99, 3, 4, 99, 128, 128, 99};
    clops_frame frame;
    clops_model_input model;
    clops_tensor inputs[3];
    size_t planes;
    OK(clops_frame_init(&frame, CLOPS_FORMAT_NV12, 2, 2));
    frame.pitch = 3, frame.is_mirrored = true;
    uint8_t decoded[3 * 6];
    FAILS(clops_frame_planes(&frame, decoded, sizeof decoded, inputs, &planes), INVALID, "give its rows");
    frame.rows = 4;
    OK(clops_frame_planes(&frame, decoded, sizeof decoded, inputs, &planes));
    CHECK((uint8_t *)inputs[1].data + inputs[1].offset == decoded + 12);
    frame.rows = 0;
    OK(clops_frame_planes(&frame, nv12, sizeof nv12, inputs, &planes));
    OK(clops_model_input_init(&model, 4, 2));
    model.channels = CLOPS_CHANNELS_GREY, model.layout = CLOPS_LAYOUT_CHW;
    GIVES(clops_prepare(&op, &frame, &model), inputs, planes, U8(SHAPE(1, 2, 4), 114, 2, 1, 114, 114, 4, 3, 114));

    float point[] = {1, 0}, box[] = {1, 0, 2, 1};
    OK(clops_point_to_frame(&frame, &model, point));
    OK(clops_box_to_frame(&frame, &model, box));
    CHECK(memcmp(point, BYTES(float, 2, 0)) == 0 && memcmp(box, BYTES(float, 1, 0, 2, 1)) == 0);

    model.width = model.height = 1;
    inputs[planes] = I32(SHAPE(2, 4), 0, 1, 1, 2, 1, 0, 2, 1);
    GIVES(clops_prepare(&op, &frame, &model), inputs, planes + 1, U8(SHAPE(2, 1, 1, 1), 3, 2));
    frame.crop = (clops_rect){1, 1, 1, 1};
    GIVES(clops_prepare(&op, &frame, &model), inputs, planes, U8(SHAPE(1, 1, 1), 4));
}

static void warps(void) {
    clops_frame frame, wall;
    clops_model_input model;
    OK(clops_frame_init(&frame, CLOPS_FORMAT_GREY, 2, 2));
    OK(clops_model_input_init(&model, 3, 1));
    model.channels = CLOPS_CHANNELS_GREY;
    clops_tensor grey = U8(SHAPE(2, 2, 1), 10, 20, 30, 40), down = F32(SHAPE(1, 2, 3), 0, 0, 0.5f, 1, 0, 0);
    GIVES(clops_warp(&op, &frame, &model), TENSORS(grey, down), U8(SHAPE(1, 1, 3, 1), 15, 35, 114));
    GIVES(clops_warp(&op, &frame, &model), TENSORS(grey, down, I32(SHAPE(1), 0)), U8(SHAPE(1, 1, 3, 1), 114, 114, 114));
    GIVES(clops_to_frame(&op, &frame, &model, false), TENSORS(F32(SHAPE(1, 2), 2, 0), down), F32(SHAPE(1, 2), 0.5f, 2));
    model.border = CLOPS_BORDER_EDGE;
    GIVES(clops_remap(&op, &frame, &model), TENSORS(grey, F32(SHAPE(1, 3, 2), 1, 0, 0.5f, 0.5f, -7, 9)),
          U8(SHAPE(1, 3, 1), 20, 25, 30));

    GIVES(clops_transforms_from_landmarks(&op), TENSORS(F32(SHAPE(1, 2, 2), 5, 5, 5, 9), F32(SHAPE(2, 2), 0, 0, 2, 0)),
          F32(SHAPE(1, 2, 3), 0, -2, 5, 2, 0, 5));
    GIVES(clops_transforms_from_boxes(&op, 2, 2), TENSORS(F32(SHAPE(1, 4), 2, 4, 6, 12), F32(SHAPE(1), 0)),
          F32(SHAPE(1, 2, 3), 2, -0.0f, 2, 0, 4, 4));
    GIVES(clops_transforms_from_corners(&op, 2, 1), TENSORS(F32(SHAPE(1, 4, 2), 1, 2, 5, 2, 5, 5, 1, 5)),
          F32(SHAPE(1, 3, 3), 2, 0, 1, 0, 3, 2, -0.0f, -0.0f, 1));

    uint8_t both[12] = {0};
    clops_op op;
    OK(clops_frame_init(&wall, CLOPS_FORMAT_NV12, 4, 2));
    frame.is_full_range = wall.is_full_range = true;
    model.width = model.height = 2, model.channels = CLOPS_CHANNELS_NV12;
    FAILS(clops_prepare_into(&op, &frame, &model, &wall, 1, 0), INVALID, "even");
    OK(clops_prepare_into(&op, &frame, &model, &wall, 2, 0));
    static size_t scratch[4096];
    OK(clops_op_run_with_scratch(&op, &grey, 1, TENSORS(tensor_of(CLOPS_DTYPE_U8, SHAPE(12), both, 12)), scratch, COUNT(scratch), NULL));
    CHECK(memcmp(both, BYTES(uint8_t, 0, 0, 10, 20, 0, 0, 30, 40, 0, 0, 128, 128)) == 0);
}

static void products(void) {
    GIVES(clops_matmul(&op), TENSORS(F32(SHAPE(2), 1, 2), F32(SHAPE(2, 3), 1, 0, 3, 0, 1, 4)), F32(SHAPE(3), 1, 2, 11));
    clops_tensor logits = F32(SHAPE(2, 1, 2), 8, 0, 0, 4);
    GIVES(clops_resize(&op, 3, 1, CLOPS_ALIGNMENT_CORNERS), TENSORS(logits), F32(SHAPE(2, 1, 3), 8, 4, 0, 0, 2, 4));
    GIVES(clops_resize_argmax(&op, 4, 1, CLOPS_ALIGNMENT_HALF_PIXEL, CLOPS_DTYPE_U8), TENSORS(logits), U8(SHAPE(1, 4), 0, 0, 1, 1));
    GIVES(clops_resize_above(&op, 3, 1, CLOPS_ALIGNMENT_CORNERS, 2), TENSORS(logits), BOOL(SHAPE(2, 1, 3), 1, 1, 0, 0, 0, 1));

    clops_frame frame;
    clops_model_input model;
    OK(clops_frame_init(&frame, CLOPS_FORMAT_GREY, 4, 1));
    OK(clops_model_input_init(&model, 8, 2));
    frame.is_mirrored = true;
    clops_tensor coefficients = F32(SHAPE(2, 2), 1, -2, 0, 1), boxes = F32(SHAPE(2, 4), 0, 0, 4, 1, 0, 0, 3, 1);
    GIVES(clops_masks(&op, 4, 1, CLOPS_LAYOUT_CHW, false), TENSORS(coefficients, logits, boxes), U8(SHAPE(1, 4), 1, 1, 2, 0));
    GIVES(clops_masks_in_frame(&op, &frame, &model, CLOPS_LAYOUT_CHW, true), TENSORS(coefficients, logits, boxes, I32(SHAPE(1), 1)),
          BOOL(SHAPE(2, 1, 4), 0, 0, 1, 1, 0, 0, 0, 0));
}

static void drawing(void) {
    clops_frame frame;
    OK(clops_frame_init(&frame, CLOPS_FORMAT_RGB, 3, 1));
    clops_overlay overlays[] = {CLOPS_OVERLAY_ROWS, CLOPS_OVERLAY_MASK, CLOPS_OVERLAY_FRAME};
    GIVES(clops_draw(&op, &frame, overlays, 3, NULL),
          TENSORS(F32(SHAPE(1, 4), 2, 0, 9, 9), U8(SHAPE(1, 3), 0, 2, 0), U8(SHAPE(9), 1, 1, 1, 1, 1, 1, 1, 1, 1)),
          U8(SHAPE(9), 1, 1, 1, 128, 41, 101, 60, 255, 60));
    FAILS(clops_draw(&op, &frame, overlays, 1, &(clops_draw_style){.scale = 9}), INVALID, "1 to 8");
}

int main(int count, char **arguments) {
    if (count > 1) OK(clops_device_open((size_t)atoi(arguments[1]), &device));
    movement();
    arithmetic();
    indexed();
    selecting();
    pictures();
    warps();
    products();
    drawing();
    OK(clops_device_free(device));
}
