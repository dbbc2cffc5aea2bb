/* The host's handlers and mask stay as they were, its signals go to its own threads, and none of them ends a wait. */
#include "guest.h"
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

static atomic_int flags[2], ticks, on_other_thread;
static pthread_t main_thread;

static void tick(int signal) {
    (void)signal;
    on_other_thread |= !pthread_equal(pthread_self(), main_thread);
    if (++ticks == 100) flags[1] = 1;
}

int main(void) {
    main_thread = pthread_self();
    /* Without SA_RESTART, so that system calls do fail. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
    static struct sigaction before[NSIG];
    for (int signal = 1; signal < NSIG; signal++) sigaction(signal, NULL, &before[signal]);

    start();
    compute("");
    compute("-g");
    cl_event spinning = start_spinning(flags);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    OK(clFinish(queue));
    REQUIRE(ticks >= 100 && status_of(spinning) == CL_COMPLETE);

    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    for (int signal = 1; signal < SIGSYS; signal++) {
        struct sigaction now;
        sigaction(signal, NULL, &now);
        REQUIRE(now.sa_handler == before[signal].sa_handler && !sigismember(&mask, signal));
    }

    /* With the signal blocked here, only a thread of the library's could take it. */
    sigaddset(&mask, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
    usleep(20000);
    REQUIRE(!on_other_thread);
}
