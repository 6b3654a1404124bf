// SPDX-License-Identifier: GPL-2.0-only
/* attach OBJECT: keeps a BPF object's programs attached until it is interrupted. */
#include <bpf/libbpf.h>
#include <err.h>
#include <signal.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	struct bpf_program *program = NULL;
	struct bpf_object *object;
	sigset_t interrupt;

	if (argc != 2)
		errx(2, "usage: attach OBJECT");
	sigemptyset(&interrupt);
	sigaddset(&interrupt, SIGINT);
	sigprocmask(SIG_BLOCK, &interrupt, NULL);

	object = bpf_object__open_file(argv[1], NULL);
	if (!object || bpf_object__load(object))
		err(EXIT_FAILURE, "cannot load %s", argv[1]);
	while ((program = bpf_object__next_program(object, program)))
		if (!bpf_program__attach(program))
			err(EXIT_FAILURE, "cannot attach %s", bpf_program__name(program));
	warnx("hooks are live");
	return sigwaitinfo(&interrupt, NULL) < 0;
}
