/* Builds deeply nested source, and runs a kernel with a large private array, on a thread that has almost no stack. */
#include "guest.h"
#include <pthread.h>

static void *work(void *unused) {
    enum { DEPTH = 200 };
    static char source[4 * DEPTH + 100] = "kernel void k(global int *p) { *p = ";
    for (int i = 0; i < DEPTH; i++) strcat(source, "(1+");
    strcat(source, "*p");
    for (int i = 0; i < DEPTH; i++) strcat(source, ")");
    cl_kernel nested = build(strcat(source, "; }"), "");
    cl_kernel large = build("kernel void k(global int *p) {"
                            "  int table[1 << 20];"
                            "  for (int i = 0; i < 1 << 20; i++) table[i] = 3 * i;"
                            "  *p = table[*p]; }", "");
    int value = 0;
    launch(nested, &value, 1, NULL);
    launch(large, &value, 1, NULL);
    OK(clFinish(queue));
    REQUIRE(value == 3 * DEPTH);
    OK(clReleaseKernel(nested));
    OK(clReleaseKernel(large));
    return unused;
}

int main(void) {
    start();
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    REQUIRE(!pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN + (48 << 10)));
    REQUIRE(!pthread_create(&thread, &attributes, work, NULL) && !pthread_join(thread, NULL));
}
