/* Memory, mappings, files and threads do not grow with use. The arguments are `enqueue N` or `build N OPTIONS`. */
#include "guest.h"
#include <malloc.h>

struct usage {
    long heap, peak_kilobytes, mappings, files, threads;
};

static struct usage measure(void) {
    FILE *maps = MADE(fopen("/proc/self/maps", "r"));
    long mappings = 0;
    for (int c; (c = fgetc(maps)) != EOF;) mappings += c == '\n';
    fclose(maps);
    struct mallinfo2 heap = mallinfo2();
    return (struct usage){heap.uordblks + heap.hblkhd, field("/proc/self/status", "VmHWM:"), mappings,
                          entries("/proc/self/fd"), entries("/proc/self/task")};
}

static const char source[] = "kernel void k(global int *p) { for (int i = 0; i < p[1]; i++) p[0]++; }";
static cl_kernel kernel;

/* One clFinish, at the very end. */
static void enqueue(long count, const char *options) {
    if (!kernel) kernel = build(source, options);
    int values[] = {0, 1};
    for (long i = 0; i < count; i++) {
        cl_event event;
        launch(kernel, values, 1, i % 2 ? &event : NULL);
        if (i % 2) OK(clReleaseEvent(event));
    }
    OK(clFinish(queue));
    REQUIRE(values[0] == count);
}

static void build_and_release(long count, const char *options) {
    for (long i = 0; i < count; i++) {
        enqueue(1, options);
        OK(clReleaseKernel(kernel));
        kernel = NULL;
        OK(clReleaseEvent(MADE(clCreateUserEvent(context, NULL))));
    }
}

int main(int argc, char **argv) {
    REQUIRE(argc == 4);
    void (*work)(long, const char *) = strcmp(argv[1], "build") ? enqueue : build_and_release;
    long count = atol(argv[2]);
    start();
    work(count / 10, argv[3]);
    struct usage before = measure();
    work(count, argv[3]);
    struct usage after = measure();

    fprintf(stderr, "heap %+ld, peak %+ld kB, mappings %+ld, files %+ld, threads %+ld\n", after.heap - before.heap,
            after.peak_kilobytes - before.peak_kilobytes, after.mappings - before.mappings, after.files - before.files,
            after.threads - before.threads);
    /* The margins are for one more runner, and for the slots of a backlog that happens to be longer. */
    REQUIRE(after.heap - before.heap < (work == enqueue ? 2 << 20 : 32 << 10));
    REQUIRE(after.peak_kilobytes - before.peak_kilobytes < 8 << 10);
    REQUIRE(after.mappings - before.mappings <= 12 && after.threads - before.threads <= 1);
    REQUIRE(after.files == before.files);
}
