/* Goes on using OpenCL in forked children: after idle threads, with a kernel in flight, and while another thread is busy. */
#include "guest.h"
#include <pthread.h>

static atomic_int called, stop;

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *unused) {
    (void)event, (void)status, (void)unused;
    called = 1;
}

/* Needs both a runner and the thread for callbacks, since it never waits. */
static void progress_without_waiting(cl_kernel kernel) {
    int value = 0;
    cl_event event;
    called = 0;
    launch(kernel, &value, 1, &event);
    OK(clSetEventCallback(event, CL_COMPLETE, on_complete, NULL));
    while (!called) usleep(100);
    REQUIRE(value == 1000);
    OK(clReleaseEvent(event));
}

static void wait_for_child(pid_t child) {
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void *keep_busy(void *unused) {
    cl_command_queue own = MADE(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
    while (!stop) OK(clEnqueueMarkerWithWaitList(own, 0, NULL, NULL));
    return unused;
}

int main(void) {
    start();
    const char *counting = "kernel void k(volatile global int *p) { while (*p < 1000) ++*p; }";
    cl_kernel count = build(counting, "");
    compute("");
    progress_without_waiting(count);
    pid_t child = fork();
    if (child == 0) {
        compute("");
        progress_without_waiting(count);
        exit(0);
    }
    wait_for_child(child);

    static atomic_int flags[2];
    cl_event spinning = start_spinning(flags);
    if ((child = fork()) == 0) {
        REQUIRE(status_of(spinning) < 0);
        compute("");
        exit(0);
    }
    wait_for_child(child);
    flags[1] = 1;
    OK(clWaitForEvents(1, &spinning));

    pthread_t thread;
    REQUIRE(!pthread_create(&thread, NULL, keep_busy, NULL));
    for (int i = 0; i < 50; i++) {
        if ((child = fork()) == 0) {
            progress_without_waiting(count);
            _exit(0);
        }
        wait_for_child(child);
    }
    stop = 1;
    pthread_join(thread, NULL);

    /* A runner is compiling the kernel, or racing through launches of it, at the moment of the fork. */
    for (int i = 0; i < 20; i++) {
        cl_kernel fresh = build(counting, i % 4 ? "" : "-g");
        static int value;
        for (int launches = 0; launches < 1 + i % 2 * 2000; launches++) launch(fresh, &value, 1, NULL);
        OK(clFlush(queue));
        usleep(100);
        if ((child = fork()) == 0) {
            progress_without_waiting(fresh);
            _exit(0);
        }
        wait_for_child(child);
        OK(clFinish(queue));
        OK(clReleaseKernel(fresh));
    }
    compute("");
}
