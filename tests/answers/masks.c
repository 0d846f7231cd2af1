/* Changes its signal mask 50 times. The kernel takes a spin lock with interrupts off for each. */
#include <signal.h>
#include <stddef.h>

int main(void)
{
	sigset_t one;

	sigemptyset(&one);
	sigaddset(&one, SIGUSR1);
	for (int i = 0; i < 50; i++)
		if (sigprocmask(i % 2 ? SIG_UNBLOCK : SIG_BLOCK, &one, NULL))
			return 1;
	return 0;
}
