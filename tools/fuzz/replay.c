// SPDX-License-Identifier: GPL-2.0-only
/* Runs a harness on the files given, with any compiler. */
#include <err.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		int fd = open(argv[i], O_RDONLY);
		struct stat file;
		uint8_t *data;

		if (fd < 0 || fstat(fd, &file))
			err(1, "%s", argv[i]);
		data = malloc(file.st_size);
		if (read(fd, data, file.st_size) != file.st_size)
			err(1, "%s", argv[i]);

		fuzz_input(data, file.st_size);
		free(data);
		close(fd);
	}
	printf("%d inputs\n", argc - 1);
	return 0;
}
