// SPDX-License-Identifier: GPL-2.0-only
/*
 * The script that an interpreter runs, and the process's rank. Arguments and the environment hold
 * secrets, so they are searched here, and nothing else of them is sent.
 */
#include "paths.h"
#include "processes.h"

#define MAX_ARGUMENTS 32
#define VARIABLES_AT_ONCE 32
#define MAX_VARIABLES (32 * VARIABLES_AT_ONCE)

/* A launcher's own number comes before that of the launcher that started it. */
enum rank_source { NO_RANK, RANK_OF_SLURM, RANK_OF_MPI, RANK_OF_TORCHRUN };

struct search {
	__u64 at, end;
	__u64 script;
	__u32 rank;
	__u32 rank_source;
	bool after_option;
	bool takes_next;
	bool skips_next;
};

DEFINE_PER_CPU(searches, struct search, 1);

static __always_inline struct search *own_search(void)
{
	__u32 only = 0;

	return bpf_map_lookup_elem(&searches, &only);
}

/* Reads the next string into the draft, which the exec's own record needs only later. */
static __always_inline struct draft *next_string(struct search *search)
{
	struct draft *draft = draft_of(DRAFT_EXEC);

	if (!draft || search->at >= search->end)
		return NULL;
	draft_begin(DRAFT_EXEC, search->at, true);
	search->at += draft->used - (draft->used > PATH_PART_SIZE);
	return draft;
}

__noinline int is_interpreter(void)
{
	char comm[COMM_SIZE] = {};

	bpf_get_current_comm(comm, sizeof(comm));
	return (STARTS_WITH(comm, "python") && comm[6] <= '9') || EQUALS(comm, "julia") ||
	       EQUALS(comm, "R") || EQUALS(comm, "Rscript") || EQUALS(comm, "perl") ||
	       EQUALS(comm, "java") || EQUALS(comm, "ruby") || EQUALS(comm, "node") ||
	       EQUALS(comm, "bash") || EQUALS(comm, "sh");
}

/* `end` is the address after the string's NUL. */
__noinline int has_script_suffix(__u64 end)
{
	char last[8] = {};

	bpf_probe_read_user(last, sizeof(last), (void *)(end - sizeof(last)));
#define ENDS_WITH(literal) EQUALS(last + sizeof(last) - sizeof(literal), literal)
	return ENDS_WITH(".py") || ENDS_WITH(".jl") || ENDS_WITH(".R") || ENDS_WITH(".r") ||
	       ENDS_WITH(".pl") || ENDS_WITH(".jar") || ENDS_WITH(".java") || ENDS_WITH(".rb") ||
	       ENDS_WITH(".js") || ENDS_WITH(".sh");
#undef ENDS_WITH
}

/* Code follows -c, -e and -uc, and comes from standard input after "-". */
static __always_inline bool gives_code(const char *option)
{
	int last = option[1] && option[2] ? option[2] : option[1];

	return (!option[1] || !option[2] || !option[3]) &&
	       (!last || last == 'c' || last == 'e' || last == 'E');
}

static __always_inline bool has_value(const char *option)
{
	return EQUALS(option, "-W") || EQUALS(option, "-X") || EQUALS(option, "-p") ||
	       EQUALS(option, "-t") || EQUALS(option, "-J") || EQUALS(option, "-cp") ||
	       EQUALS(option, "-classpath") || EQUALS(option, "--threads") ||
	       EQUALS(option, "--procs");
}

/* False when the search is over. In doubt it names nothing. */
__noinline int look_at_argument(void)
{
	struct search *search = own_search();
	struct draft *draft = search ? next_string(search) : NULL;
	const char *text;

	if (!draft || draft->record.flags & PATH_ARGUMENT_CUT)
		return false;
	text = draft->record.text;
	if (search->skips_next) {
		search->skips_next = false;
		return true;
	}
	if (text[0] != '-') {
		/* After an option that we do not know, it may be that option's value. */
		if (search->takes_next || !search->after_option || has_script_suffix(search->at))
			search->script = search->at - draft->used;
		return false;
	}
	if (STARTS_WITH(text, "--file=")) {
		search->script = search->at - draft->used + sizeof("--file=") - 1;
		return false;
	}

	search->takes_next = EQUALS(text, "-m");
	search->skips_next = has_value(text);
	search->after_option = !search->skips_next;
	return !gives_code(text);
}

__noinline int take_rank(__u64 digits_address, __u32 source)
{
	struct search *search = own_search();
	char digits[8] = {};
	__u32 rank = 0;

	bpf_probe_read_user_str(digits, sizeof(digits), (void *)digits_address);
	if (!search || source <= search->rank_source || !digits[0] || digits[sizeof(digits) - 2])
		return 0;
	for (__u32 i = 0; i < sizeof(digits) && digits[i]; i++) {
		if (digits[i] < '0' || digits[i] > '9')
			return 0;
		rank = 10 * rank + digits[i] - '0';
	}
	search->rank = rank;
	search->rank_source = source;
	return 0;
}

/* False after the last. */
__noinline int look_at_variable(void)
{
	struct search *search = own_search();
	struct draft *draft = search ? next_string(search) : NULL;

	if (!draft)
		return false;
#define TAKE_RANK(name, source)                                                                    \
	if (draft->record.text[0] == name[0] && STARTS_WITH(draft->record.text, name))             \
	take_rank(search->at - draft->used + sizeof(name) - 1, source)
	TAKE_RANK("SLURM_PROCID=", RANK_OF_SLURM);
	TAKE_RANK("PMI_RANK=", RANK_OF_MPI);
	TAKE_RANK("PMIX_RANK=", RANK_OF_MPI);
	TAKE_RANK("OMPI_COMM_WORLD_RANK=", RANK_OF_MPI);
	TAKE_RANK("RANK=", RANK_OF_TORCHRUN);
#undef TAKE_RANK
	return true;
}

/* Two short loops are verified sooner than one long one. */
__noinline int look_at_variables(void)
{
	for (int i = 0; i < VARIABLES_AT_ONCE; i++)
		if (!look_at_variable())
			return false;
	return true;
}

__noinline int is_shell(__u64 path)
{
	char text[64] = {};
	long size = bpf_probe_read_kernel_str(text, sizeof(text), (void *)path);

	bpf_probe_read_kernel(text, sizeof("sh"), (void *)path + size - sizeof("sh"));
	return EQUALS(text, "sh");
}

/* A script with a #! line is named by its exec already. */
__noinline int send_program(__u64 membership, __u64 interpreter)
{
	struct task_struct *task = current_task();
	struct mm_struct *mm = BPF_CORE_READ(task, mm);
	struct search *search = own_search();
	struct record_program *record;
	__u64 script_end;

	if (!search)
		return 0;
	*search = (struct search){.at = BPF_CORE_READ(mm, arg_start),
				  .end = BPF_CORE_READ(mm, arg_end),
				  .skips_next = true};
	if (!interpreter && is_interpreter())
		for (int i = 0; i < MAX_ARGUMENTS && look_at_argument(); i++)
			;
	script_end = search->at;
	search->at = BPF_CORE_READ(mm, env_start);
	search->end = BPF_CORE_READ(mm, env_end);
	for (int i = 0; i < MAX_VARIABLES / VARIABLES_AT_ONCE && look_at_variables(); i++)
		;
	if ((!search->script && !search->rank_source && !interpreter) ||
	    !RESERVE(record, RECORD_PROGRAM, ROUTINE, task, membership))
		return 0;
	record->rank = search->rank_source ? search->rank + 1 : 0;
	record->is_shell_script = interpreter && is_shell(interpreter);
	record->rank_is_slurms = search->rank_source == RANK_OF_SLURM;
	if (search->script && script_end - search->script > SCRIPT_NAME_SIZE)
		search->script = script_end - SCRIPT_NAME_SIZE;
	if (search->script)
		bpf_probe_read_user_str(record->script, SCRIPT_NAME_SIZE, (void *)search->script);
	submit(record);
	return 0;
}
