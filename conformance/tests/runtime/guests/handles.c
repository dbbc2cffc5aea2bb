/* Run as the drop-in, where no loader stands in the way: NULL and mistaken handles give error codes. */
#include "guest.h"

int main(void) {
    start();
    cl_mem buffer = MADE(clCreateBuffer(context, 0, 64, NULL, NULL));
    cl_kernel kernel = build("kernel void k(global int *p, sampler_t s) {}", "");
    cl_event event = MADE(clCreateUserEvent(context, NULL));
    void *foreign[8] = {foreign};
    void *const handles[] = {NULL, foreign, (void *)1, device, context, queue, buffer, kernel, event};

    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) {
        void *handle = handles[i];
        cl_int code;
        size_t size;
        REQUIRE(handle == device || clRetainDevice(handle) == CL_INVALID_DEVICE);
        REQUIRE(handle == context || (!clCreateBuffer(handle, 0, 1, NULL, &code) && code == CL_INVALID_CONTEXT));
        REQUIRE(handle == queue || clFinish(handle) == CL_INVALID_COMMAND_QUEUE);
        REQUIRE(handle == buffer || clReleaseMemObject(handle) == CL_INVALID_MEM_OBJECT);
        REQUIRE(handle == buffer || !handle || clSetKernelArg(kernel, 0, sizeof handle, &handle) == CL_INVALID_MEM_OBJECT);
        REQUIRE(handle == kernel || clEnqueueNDRangeKernel(queue, handle, 1, NULL, NULL, NULL, 0, NULL, NULL) == CL_INVALID_KERNEL);
        REQUIRE(handle == event || clWaitForEvents(1, (cl_event *)&handle) == CL_INVALID_EVENT);
        REQUIRE(handle == event || clEnqueueMarkerWithWaitList(queue, 1, (cl_event *)&handle, NULL) == CL_INVALID_EVENT_WAIT_LIST);
        REQUIRE(clBuildProgram(handle, 0, NULL, NULL, NULL, NULL) == CL_INVALID_PROGRAM);
        REQUIRE(clSetKernelArg(kernel, 1, sizeof handle, &handle) == CL_INVALID_SAMPLER);
        REQUIRE(!handle || clGetPlatformInfo(handle, CL_PLATFORM_NAME, 0, NULL, &size) == CL_INVALID_PLATFORM);
    }

    /* The queue keeps the context alive, so a release too many is caught instead of freeing it. */
    OK(clReleaseContext(context));
    REQUIRE(clReleaseContext(context) == CL_INVALID_CONTEXT);
    OK(clFinish(queue));
}
