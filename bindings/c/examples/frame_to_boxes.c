// From a camera's NV12 frame to boxes in its own pixels, around a stand-in for the NPU's call.
#include <clops.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 1280, HEIGHT = 720, SIDE = 640, CELL = 32, CELLS = SIDE / CELL, MOST = 100 };

static void check(clops_status status) {
    if (status == CLOPS_OK) return;
    fprintf(stderr, "error: %s\n", clops_last_error());
    exit(1);
}

static uint8_t nv12[HEIGHT * 3 / 2][WIDTH];
static int8_t picture[SIDE][SIDE][3];
static float head[4 + 1][CELLS * CELLS], rows[MOST][6];
static int32_t anchors[MOST], count, left_out;

// Not a model: it sees a thing of class 0 in each cell of the picture whose centre is bright.
static void stand_in_for_the_npu(void) {
    for (int anchor = 0; anchor < CELLS * CELLS; anchor++) {
        int x = anchor % CELLS * CELL + CELL / 2, y = anchor / CELLS * CELL + CELL / 2;
        float column[] = {(float)x, (float)y, CELL, CELL, picture[y][x][0] > 64 ? 0.9f : 0};
        for (int row = 0; row < 5; row++) head[row][anchor] = column[row];
    }
}

int main(void) {
    // A grey scene with a white square.
    memset(nv12, 128, sizeof nv12);
    for (int y = 168; y < 232; y++) memset(&nv12[y][320], 235, 64);

    clops_frame frame;
    clops_model_input model;
    clops_tensor planes[3], input;
    size_t plane_count;
    check(clops_frame_init(&frame, CLOPS_FORMAT_NV12, WIDTH, HEIGHT));
    check(clops_frame_planes(&frame, nv12, sizeof nv12, planes, &plane_count));
    check(clops_model_input_init(&model, SIDE, SIDE));
    model.dtype = CLOPS_DTYPE_QI8;
    model.zero_point = -128;

    clops_op op;
    clops_runner *prepare, *detect;
    check(clops_prepare(&op, &frame, &model));
    check(clops_op_infer(&op, planes, plane_count, &input, 1, NULL));
    check(clops_op_configure(&op, NULL, planes, plane_count, NULL, 0, &prepare));
    input.data = picture;

    clops_detect_options options;
    clops_tensor output, results[4];
    check(clops_detect_options_init(&options));
    options.most = MOST;
    check(clops_detect(&op, &options));
    check(clops_tensor_init(&output, CLOPS_DTYPE_F32, (int64_t[]){5, CELLS * CELLS}, 2, head, sizeof head));
    check(clops_op_infer(&op, &output, 1, results, 4, NULL));
    check(clops_op_configure(&op, NULL, &output, 1, NULL, 0, &detect));
    results[0].data = rows, results[1].data = anchors, results[2].data = &count, results[3].data = &left_out;

    // For each frame. None of this allocates.
    check(clops_runner_run(prepare, planes, plane_count, &input, 1));
    stand_in_for_the_npu();
    check(clops_runner_run(detect, &output, 1, results, 4));
    for (int i = 0; i < count; i++) {
        float *row = rows[i];
        check(clops_box_to_frame(&frame, &model, row));
        printf("class %.0f, score %.2f, box %.0f %.0f %.0f %.0f\n", row[5], row[4], row[0], row[1], row[2], row[3]);
    }

    clops_runner_free(prepare);
    clops_runner_free(detect);
}
