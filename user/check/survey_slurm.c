// SPDX-License-Identifier: GPL-2.0-only
/* Whether Slurm can be asked, and what the site's settings hide or change. */
#include "check/survey.h"

#include "base/files.h"
#include "slurm/command.h"
#include "slurm/site.h"

#include <stdlib.h>
#include <sys/sysinfo.h>

/* Lines are "NAME   = VALUE". Gives the rest of the text from the value on. */
static const char *setting(const char *config, const char *name)
{
	char *label = formatted("\n%s ", name);
	const char *value = strstr(config, label);

	value = value ? value + strlen(label) + strspn(value + strlen(label), " =") : "";
	free(label);
	return value;
}

static int length_of(const char *value)
{
	return (int)strcspn(value, "\n");
}

static bool has(const char *config, const char *name, const char *part)
{
	const char *value = setting(config, name), *found = strcasestr(value, part);

	return found && found < value + length_of(value);
}

static bool tell_of_tracking(const char *config)
{
	const char *version = setting(config, "SLURM_VERSION");
	const char *tracker = setting(config, "ProctrackType");
	bool is_fit = has(config, "ProctrackType", "cgroup");

	return tell(is_fit ? MARK_OK : MARK_FAILED, "Slurm", "%.*s with %.*s%s", length_of(version),
		    version, length_of(tracker), tracker,
		    is_fit ? ""
			   : ", so -j and the daemon may not find its jobs; set "
			     "ProctrackType=proctrack/cgroup");
}

static bool constrains(const char *config, const char *what)
{
	return has(config, "TaskPlugin", "cgroup") && has(config, what, "yes");
}

static void tell_of_limits(const char *config, bool is_v2)
{
	bool is_limited = constrains(config, "ConstrainRAMSpace");
	bool has_cgroup = is_limited || constrains(config, "ConstrainSwapSpace");
	bool polls = has(config, "JobAcctGatherParams", "OverMemoryKill");
	double allowed = strtod(setting(config, "AllowedRAMSpace"), NULL);

	if (polls)
		tell(MARK_NOTE, "OverMemoryKill",
		     "Slurm itself kills a job that it finds over its memory; reports give Slurm's "
		     "figures for that, but not who held the memory");
	if (!has_cgroup)
		tell(MARK_NOTE, "ConstrainRAMSpace",
		     "is off, so %sreports never advise less memory; set it to yes, with "
		     "TaskPlugin=task/cgroup",
		     polls ? "" : "one job can exhaust the node and have another killed, and ");
	if (!has_cgroup && !is_v2 && !has(config, "JobAcctGatherType", "cgroup"))
		tell(MARK_NOTE, "JobAcctGatherType",
		     "gives jobs no memory cgroup, so their memory over time and their swapping "
		     "are not seen; set jobacct_gather/cgroup");
	if (is_limited && allowed > 100)
		tell(MARK_NOTE, "AllowedRAMSpace", "is %.0f%%, so a job %s", allowed,
		     is_v2 ? "over its request is slowed almost to a stop, and may never be "
			     "killed; reports call that mem-throttled"
			   : "is killed only above its request; reports give both figures");
}

static void tell_of_swap(const char *config, const struct hierarchies *hierarchies)
{
	const char *v1 = hierarchies->of[HIERARCHY_MEMORY].mount;
	struct sysinfo machine;

	/* On v2, Slurm 22.05 allows swap even when it is told not to. */
	if (sysinfo(&machine) || !machine.totalswap ||
	    (constrains(config, "ConstrainSwapSpace") &&
	     strtod(setting(config, "AllowedSwapSpace"), NULL) <= 0 &&
	     (v1 || !has(config, "SLURM_VERSION", "22.05"))))
		return;
	if (v1 && read_number(v1, "memory.memsw.usage_in_bytes") == UNKNOWN)
		tell(MARK_NOTE, "swap",
		     "jobs may use it, but the kernel does not count it, so it is not seen and "
		     "advice on memory may be too low; boot with swapaccount=1");
	else
		tell(MARK_NOTE, "swap",
		     "jobs may use it, so one over its request may be slow and never killed; "
		     "reports call that swapping");
}

static bool tell_of_config(const char *config, const struct hierarchies *hierarchies)
{
	bool is_fit = tell_of_tracking(config);

	tell_of_limits(config, !hierarchies->of[HIERARCHY_MEMORY].mount);
	tell_of_swap(config, hierarchies);
	if (has(config, "PrivateData", "jobs"))
		tell(MARK_NOTE, "PrivateData",
		     "hides no job from shmwatch as root; to a user who asks about another's job, "
		     "report -j cannot say that it still runs");
	return is_fit;
}

bool survey_slurm(const struct hierarchies *hierarchies)
{
	struct command command;
	const char *output;
	bool is_fit;

	if (!is_in_path("squeue"))
		return tell(MARK_NOTE, "Slurm",
			    "squeue is not in PATH, so -j takes only plain job numbers, and jobs "
			    "lack their names and node lists; " PATH_REMEDY);
	command_start(&command, (const char *[]){"scontrol", "show", "config", NULL});
	command_wait(&command);
	output = text_string(&command.output);
	is_fit =
		command.succeeded
			? tell_of_config(output, hierarchies)
			: tell(MARK_NOTE, "Slurm",
			       "cannot be asked (%.*s), so -j takes only plain job numbers; if "
			       "slurm.conf is not in its usual place, set SLURM_CONF in " SITE_FILE,
			       length_of(output), output);
	command_free(&command);
	return is_fit;
}
