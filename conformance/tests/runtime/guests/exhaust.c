/* Allocating without end gives an error, where the system would go on promising memory. No page is touched. */
#include "guest.h"

int main(void) {
    start();
    cl_ulong total;
    OK(clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof total, &total, NULL));
    cl_mem last = NULL;
    cl_int code;
    for (int i = 0; i < 16; i++) last = MADE(clCreateBuffer(context, 0, total / 16, NULL, NULL));
    REQUIRE(!clCreateBuffer(context, 0, total / 16, NULL, &code) && code == CL_MEM_OBJECT_ALLOCATION_FAILURE);
    REQUIRE(!clSVMAlloc(context, 0, total / 16, 0));
    OK(clReleaseMemObject(last));
    MADE(clSVMAlloc(context, 0, total / 16, 0));
}
