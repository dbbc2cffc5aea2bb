/* Uses OpenCL from an exit handler and from a thread's destructor, and exits while a kernel that never ends is running. */
#include "guest.h"
#include <pthread.h>

static void at_exit(void) {
    queue = MADE(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
    compute("");
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    puts("computed at exit");
}

static void at_thread_exit(void *unused) {
    (void)unused;
    compute("");
}

static void *in_thread(void *key) {
    compute("");
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

int main(void) {
    /* Before the library loads, so that it runs after anything that the library registers. */
    atexit(at_exit);
    start();
    compute("");

    pthread_key_t key;
    pthread_t thread;
    REQUIRE(!pthread_key_create(&key, at_thread_exit) && !pthread_create(&thread, NULL, in_thread, &key));
    pthread_join(thread, NULL);

    static atomic_int flags[2];
    start_spinning(flags);
}
