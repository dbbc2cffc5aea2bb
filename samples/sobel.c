/* Sobel: runs the four kernels of sobel.cl on a picture, checks each against plain C, and times it.
 *
 *     cc -O2 -g samples/sobel.c -lOpenCL -o sobel
 *     ./sobel --help
 */
#include "common.h"
#include "picture.h"

/* Not every C runtime of Windows has C11's aligned memory and clock. */
#ifdef _WIN32
#include <malloc.h>
#include <windows.h>
#define aligned_alloc(alignment, size) _aligned_malloc(size, alignment)
#define aligned_free _aligned_free

static double milliseconds(void) {
    LARGE_INTEGER now, per_second;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&per_second);
    return 1e3 * now.QuadPart / per_second.QuadPart;
}
#else
#include <time.h>
#define aligned_free free

static double milliseconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return now.tv_sec % 1000000 * 1e3 + now.tv_nsec / 1e6;
}
#endif

enum { MARGIN = 16, ROWS_PER_ITEM = 16, GROUP_WIDTH = 32, GROUP_HEIGHT = 8 };

/* Each work-item of a variant writes this many columns and rows. */
static const struct variant {
    const char *kernel;
    int columns, rows;
} variants[] = {
    {"sobel_uchar", 1, 1},
    {"sobel_uchar16", 16, 1},
    {"sobel_float16", 16, 1},
    {"sobel_rows", 16, ROWS_PER_ITEM},
};

static const char usage[] =
    "usage: sobel [options]\n"
    "  --input FILE       a binary PGM or PPM picture (default: a made-up one)\n"
    "  --size WxH         the size of the made-up picture (default: 2048x2048)\n"
    "  --output FILE      where to write the edges, as BMP (default: sobel.bmp)\n"
    "  --runs N           time each kernel N times and report the best (default: 20)\n"
    "  --platform TEXT    use the first platform whose name contains TEXT\n"
    "  --kernel FILE      the kernels' source (default: sobel.cl beside sobel.c)\n"
    "  --debug            build with -g -s FILE, so that a debugger can stop in the kernels\n";

struct options {
    const char *input, *output, *platform, *kernel;
    int width, height, runs, debug;
};

static struct options parse_options(char **arguments) {
    struct options options = {NULL, "sobel.bmp", "", __FILE__ "l", 2048, 2048, 20, 0};
    for (const char *name; (name = *arguments++);) {
        if (!strcmp(name, "--help")) {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
        if (!strcmp(name, "--debug")) {
            options.debug = 1;
            continue;
        }
        const char *value = *arguments++;
        char rest;
        int understood = 1;
        if (!value) understood = 0;
        else if (!strcmp(name, "--input")) options.input = value;
        else if (!strcmp(name, "--output")) options.output = value;
        else if (!strcmp(name, "--platform")) options.platform = value;
        else if (!strcmp(name, "--kernel")) options.kernel = value;
        else if (!strcmp(name, "--size")) understood = sscanf(value, "%9dx%9d%c", &options.width, &options.height, &rest) == 2;
        else if (!strcmp(name, "--runs")) understood = sscanf(value, "%9d%c", &options.runs, &rest) == 1 && options.runs > 0;
        else understood = 0;
        if (!understood) fail("cannot understand %s %s\n%s", name, value ? value : "", usage);
    }
    return options;
}

static int round_up(int size, int unit) { return (size + unit - 1) / unit * unit; }

static int clamp(int value, int limit) { return value < 0 ? 0 : value < limit ? value : limit - 1; }

/* Extends the picture to `width` by `height` and gives it the border that the kernels expect, by repeating its edge. */
static struct picture pad(struct picture picture, int width, int height) {
    struct picture padded = {width + 2 * MARGIN, height + 2, NULL};
    /* Memory that a buffer uses in place must be aligned for the vectors that kernels read from it. */
    padded.pixels = aligned_alloc(4096, round_up(padded.width * padded.height, 4096));
    if (!padded.pixels) fail("out of memory");
    for (int y = 0; y < padded.height; y++)
        for (int x = 0; x < padded.width; x++)
            *pixel(padded, x, y) = *pixel(picture, clamp(x - MARGIN, picture.width), clamp(y - 1, picture.height));
    return padded;
}

static void sobel_in_c(struct picture padded, struct picture edges) {
    for (int y = 0; y < edges.height; y++) {
        const unsigned char *above = pixel(padded, MARGIN, y), *level = above + padded.width, *below = level + padded.width;
        unsigned char *row = pixel(edges, 0, y);
        for (int x = 0; x < edges.width; x++) {
            int gx = above[x + 1] - above[x - 1] + 2 * (level[x + 1] - level[x - 1]) + below[x + 1] - below[x - 1];
            int gy = below[x - 1] - above[x - 1] + 2 * (below[x] - above[x]) + below[x + 1] - above[x + 1];
            row[x] = clamp(abs(gx) + abs(gy), 256);
        }
    }
}

static char *read_text(const char *path) {
    FILE *file = open_file(path, "rb");
    char *text = NULL;
    size_t size = 0;
    do {
        text = realloc(text, size + BUFSIZ + 1);
        if (!text) fail("out of memory");
        size += fread(text + size, 1, BUFSIZ, file);
        if (ferror(file)) fail("cannot read %s: %s", path, strerror(errno));
    } while (!feof(file));
    fclose(file);
    text[size] = '\0';
    return text;
}

static cl_program build(cl_context context, cl_device_id device, struct options options) {
    if (options.debug && strchr(options.kernel, '"')) fail("a build option cannot name a path that holds a double quote");
    char *source = read_text(options.kernel), *flags = allocate(strlen(options.kernel) + 100, 1);
    int length = sprintf(flags, "-D MARGIN=%d -D ROWS_PER_ITEM=%d", MARGIN, ROWS_PER_ITEM);
    if (options.debug) sprintf(flags + length, " -g -s \"%s\"", options.kernel);

    cl_int code;
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source, NULL, &code);
    check(code, "clCreateProgramWithSource");
    code = clBuildProgram(program, 1, &device, flags, NULL, NULL);
    size_t size;
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size));
    char *log = allocate(size, 1);
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL));
    if (code != CL_SUCCESS || options.debug) fputs(log, stderr);
    check(code, "clBuildProgram");
    free(log);
    free(flags);
    free(source);
    return program;
}

/* Runs a variant into `edges`, and returns its best time. */
static double run(cl_command_queue queue, cl_program program, const struct variant *variant, int runs, cl_mem input,
                  cl_mem output, struct picture edges) {
    cl_int code, width = edges.width;
    cl_kernel kernel = clCreateKernel(program, variant->kernel, &code);
    check(code, "clCreateKernel");
    CHECK(clSetKernelArg(kernel, 0, sizeof input, &input));
    CHECK(clSetKernelArg(kernel, 1, sizeof output, &output));
    CHECK(clSetKernelArg(kernel, 2, sizeof width, &width));

    /* So that a kernel cannot pass on what the one before it wrote. */
    size_t size = (size_t)edges.width * edges.height;
    CHECK(clEnqueueFillBuffer(queue, output, &(cl_uchar){0xab}, 1, 0, size, 0, NULL, NULL));
    CHECK(clFinish(queue));

    size_t global[] = {edges.width / variant->columns, edges.height / variant->rows};
    size_t local[] = {GROUP_WIDTH, GROUP_HEIGHT};
    double best = 0;
    for (int i = 0; i < runs; i++) {
        double start = milliseconds();
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL));
        CHECK(clFinish(queue));
        double time = milliseconds() - start;
        if (i == 0 || time < best) best = time;
    }
    CHECK(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, size, edges.pixels, 0, NULL, NULL));
    CHECK(clReleaseKernel(kernel));
    return best;
}

static void print_row(const char *name, double time, double time_in_c, size_t pixels, const char *verdict) {
    printf("%-14s %9.3f %8.1fx %7.2f  %s\n", name, time, time_in_c / time, 2.0 * pixels / time / 1e6, verdict);
}

int main(int argc, char **argv) {
    struct options options = parse_options(argv + (argc > 0));
    struct picture picture = options.input ? read_picture(options.input) : make_picture(options.width, options.height);
    /* Whole groups of the variant whose work-items do the most. */
    int width = round_up(picture.width, 16 * GROUP_WIDTH), height = round_up(picture.height, ROWS_PER_ITEM * GROUP_HEIGHT);
    struct picture padded = pad(picture, width, height);
    struct picture expected = new_picture(width, height), edges = new_picture(width, height);
    size_t pixels = (size_t)width * height;

    cl_platform_id platform = find_platform(options.platform);
    cl_device_id device;
    cl_int code;
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    check(code, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    check(code, "clCreateCommandQueue");
    size_t input_size = (size_t)padded.width * padded.height;
    cl_mem input = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, input_size, padded.pixels, &code);
    check(code, "clCreateBuffer");
    cl_mem output = clCreateBuffer(context, CL_MEM_WRITE_ONLY, pixels, NULL, &code);
    check(code, "clCreateBuffer");

    double start = milliseconds();
    cl_program program = build(context, device, options);
    double build_time = milliseconds() - start;
    char *platform_name = platform_text(platform, CL_PLATFORM_NAME), *device_name = device_text(device, CL_DEVICE_NAME);
    printf("%s on %s: %dx%d pixels, built in %.1f ms\n", platform_name, device_name, picture.width, picture.height, build_time);

    start = milliseconds();
    sobel_in_c(padded, expected);
    double time_in_c = milliseconds() - start;
    printf("%-14s %9s %9s %7s\n", "", "ms", "speed-up", "GB/s");
    print_row("plain C", time_in_c, time_in_c, pixels, "");
    int all_correct = 1;
    for (size_t i = 0; i < sizeof variants / sizeof *variants; i++) {
        double time = run(queue, program, &variants[i], options.runs, input, output, edges);
        int correct = memcmp(edges.pixels, expected.pixels, pixels) == 0;
        print_row(variants[i].kernel, time, time_in_c, pixels, correct ? "correct" : "WRONG");
        all_correct &= correct;
    }
    write_picture(options.output, edges, picture.width, picture.height);
    printf("Wrote %s\n", options.output);

    CHECK(clReleaseProgram(program));
    CHECK(clReleaseMemObject(output));
    CHECK(clReleaseMemObject(input));
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseContext(context));
    free(platform_name);
    free(device_name);
    free(picture.pixels);
    aligned_free(padded.pixels);
    free(expected.pixels);
    free(edges.pixels);
    return all_correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
