// SPDX-License-Identifier: GPL-2.0-only
#include "findings/roles.h"

#include "base/files.h"
#include "findings/words.h"

#include <ctype.h>

static const char *const names[] = {
	[ROLE_TOOL] =
		"awk gawk mawk sed sort uniq cut paste join tr split shuf tar gzip gunzip zcat "
		"pigz bzip2 xz zstd zip unzip rsync scp dd bc jq md5sum sha256sum cc gcc g++ c++ "
		"gfortran clang cc1 cc1plus f951 as ld ld.gold collect2 lto1 ar ranlib nvcc javac "
		"rustc cmake mpicc mpicxx mpic++ mpif90 mpifort pip conftest",
	[ROLE_HELPER] =
		"[ test true false which type command grep egrep fgrep zgrep rg cmp diff ls stat "
		"find file readlink realpath dirname basename pwd rm rmdir unlink mkdir mktemp "
		"mkfifo touch cp mv ln chmod chown chgrp truncate sync cat tee head wc seq yes "
		"echo printf expr hostname uname whoami id nproc lscpu du pkill pidof kill killall "
		"getconf getent printenv locale tput tty ldd ldconfig git curl wget ping nc ss ip "
		"mail sendmail logger ibstat module ml lmod modulecmd conda mamba activate "
		"deactivate spack pyenv sinfo seff scancel sbatch resource_tracker",
	[ROLE_LAUNCHER] = "srun mpirun mpiexec orterun orted prterun prted hydra_pmi_proxy "
			  "hydra_bstrap_proxy "
			  "torchrun torch.distributed.run torch.distributed.launch accelerate "
			  "deepspeed timeout "
			  "time xargs parallel make gmake ninja env nice nohup stdbuf setsid flock "
			  "taskset numactl "
			  "prlimit singularity apptainer starter ssh",
	[ROLE_SHELL] = "sh bash dash zsh ksh csh tcsh",
};

/* Debian and others add the variant or the version: mpirun.openmpi, gcc-12, python3.11. */
static bool is_listed(const char *list, const char *program)
{
	static const char *const variants[] = {".openmpi", ".mpich", ".hydra"};
	char name[64] = "";
	size_t length = strnlen(program, sizeof(name) - 1);

	memcpy(name, program, length);
	if (has_word(list, name, " "))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(variants); i++)
		if (length > strlen(variants[i]) &&
		    !strcmp(name + length - strlen(variants[i]), variants[i]))
			length -= strlen(variants[i]);
	while (length &&
	       (isdigit((unsigned char)name[length - 1]) || strchr(".-", name[length - 1])))
		length--;
	name[length] = '\0';
	return length && has_word(list, name, " ");
}

enum role role_of(const char *program)
{
	for (enum role role = ROLE_TOOL; *program && role <= ROLE_SHELL; role++)
		if (is_listed(names[role], program))
			return role;
	return is_monitor(program) ? ROLE_HELPER : ROLE_PROGRAM;
}

enum role role_after_exec(const struct event *exec)
{
	enum role role = role_of(program_of(&exec->process));

	return role == ROLE_PROGRAM && (exec->is_shell_script ||
					role_of(basename(exec->name)) == ROLE_SHELL)
		       ? ROLE_SHELL
		       : role;
}

enum role role_of_found(const char *program)
{
	return strcmp(program, "slurm_script") ? role_of(program) : ROLE_SHELL;
}

bool is_monitor(const char *program)
{
	return is_listed(
		"sleep usleep date tail watch ps top htop pgrep lsof free df uptime vmstat "
		"iostat mpstat pidstat sar dstat nvidia-smi rocm-smi squeue sstat sacct "
		"scontrol shmwatch",
		program);
}

bool is_server(const char *program)
{
	return is_listed(
		"jupyter jupyter-lab jupyter-notebook jupyter-server jupyterhub-singleuser "
		"batchspawner-singleuser jupyterlab notebook marimo rserver rsession "
		"code-server sshd Xvnc Xtigervnc pvserver ollama tmux screen",
		program);
}

bool is_interpreter(const char *program)
{
	return is_listed("python julia R Rscript perl ruby node", program);
}
