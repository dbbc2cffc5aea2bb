/* Opens the library at the path given, uses it, and closes it with a command still pending, several times over. */
#include "guest.h"
#include <dlfcn.h>

#define FROM(library, name) ((__typeof__(name) *)MADE(dlsym(library, #name)))

static atomic_int runs;

static void CL_CALLBACK slowly_count(void *unused) {
    (void)unused;
    usleep(20000);
    runs++;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    for (int round = 1; round <= 3; round++) {
        void *library = MADE(dlopen(argv[1], RTLD_NOW));
        OK(FROM(library, clGetDeviceIDs)(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
        context = MADE(FROM(library, clCreateContext)(NULL, 1, &device, NULL, NULL, NULL));
        queue = MADE(FROM(library, clCreateCommandQueueWithProperties)(context, device, NULL, NULL));
        OK(FROM(library, clEnqueueNativeKernel)(queue, slowly_count, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
        OK(FROM(library, clReleaseCommandQueue)(queue));
        OK(FROM(library, clReleaseContext)(context));
        REQUIRE(dlclose(library) == 0);
        while (runs < round) usleep(1000);
    }
}
