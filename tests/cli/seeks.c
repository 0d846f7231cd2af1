/* seeks COUNT PAUSE: seeks descriptor 777 to 0, 1, 2 and so on, with PAUSE us after each hundred.
 */
#include <stdlib.h>
#include <unistd.h>

enum {
	CLOSED = 777
};

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	long count = strtol(argv[1], NULL, 10), pause = strtol(argv[2], NULL, 10);

	for (long offset = 0; offset < count; offset++) {
		(void)lseek(CLOSED, offset, SEEK_SET);
		if (pause && offset % 100 == 99)
			(void)usleep((useconds_t)pause);
	}
	return 0;
}
