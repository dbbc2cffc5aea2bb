/* What both samples need: stopping on errors, and choosing a platform. */
#ifndef SAMPLES_COMMON_H
#define SAMPLES_COMMON_H

#define _CRT_SECURE_NO_WARNINGS
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

static void check(cl_int code, const char *what) {
    if (code != CL_SUCCESS) fail("%s gave OpenCL error %d", what, code);
}

#define CHECK(call) check(call, #call)

/* Zeroed memory, and never NULL. */
static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) fail("out of memory");
    return memory;
}

/* The caller frees the text. */
static char *platform_text(cl_platform_id platform, cl_platform_info name) {
    size_t size;
    CHECK(clGetPlatformInfo(platform, name, 0, NULL, &size));
    char *text = allocate(size, 1);
    CHECK(clGetPlatformInfo(platform, name, size, text, NULL));
    return text;
}

/* The caller frees the text. */
static char *device_text(cl_device_id device, cl_device_info name) {
    size_t size;
    CHECK(clGetDeviceInfo(device, name, 0, NULL, &size));
    char *text = allocate(size, 1);
    CHECK(clGetDeviceInfo(device, name, size, text, NULL));
    return text;
}

/* The caller frees the list. */
static cl_platform_id *list_platforms(cl_uint *count) {
    if (clGetPlatformIDs(0, NULL, count) != CL_SUCCESS || *count == 0)
        fail("there is no OpenCL platform; `clift doctor` says why");
    cl_platform_id *platforms = allocate(*count, sizeof *platforms);
    CHECK(clGetPlatformIDs(*count, platforms, NULL));
    return platforms;
}

/* The first platform whose name contains `wanted`. */
static cl_platform_id find_platform(const char *wanted) {
    cl_uint count;
    cl_platform_id *platforms = list_platforms(&count), found = NULL;
    for (cl_uint i = 0; i < count && !found; i++) {
        char *name = platform_text(platforms[i], CL_PLATFORM_NAME);
        if (strstr(name, wanted)) found = platforms[i];
        free(name);
    }
    free(platforms);
    if (!found) fail("no platform's name contains \"%s\"", wanted);
    return found;
}

#endif
