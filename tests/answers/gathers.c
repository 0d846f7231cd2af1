/* Writes one line by writev(). */
#include <sys/uio.h>

int main(void)
{
	static char line[] = "gathered\n";
	const struct iovec part = { line, sizeof(line) - 1 };

	return writev(1, &part, 1) < 0;
}
