// SPDX-License-Identifier: GPL-2.0-only
#include "record/types.h"

/* A released list of fields may grow at its end, and change in no other way. */
/* clang-format off */
#define F(form, member) \
	{FIELD_##form, offsetof(union record, member), sizeof(((union record *)0)->member)}
#define N(member) F(NUMBER, member)
#define SEGMENT(of) F(ID, of.segment.id), N(of.segment.bytes), N(of.segment.resident), \
	N(of.segment.links), N(of.segment.flags)
#define ENDPOINT(of) F(BYTES, of.address), N(of.port), N(of.known)
#define RSS(of) N(of.rss.anon), N(of.rss.shmem), N(of.rss.file)
#define TEXT N(path.flags), F(PATH, path.text)
#define LOCATION(of) N(of.offset), N(of.inode), F(STRING, of.path.text)
#define WAIT(of) N(of.kind), N(of.flags), N(of.end), N(of.pid), F(STRING, of.comm), \
	ENDPOINT(of.local), ENDPOINT(of.remote), F(STRING, of.path.text), \
	F(STRING, of.mount.text), F(STRING, of.filesystem), F(STRING, of.source)

#define FIELDS(...) .fields = (const struct field[]){__VA_ARGS__, {FIELD_END, 0, 0}}
#define LAYOUT(member, ...) .size = sizeof(((union record *)0)->member), FIELDS(__VA_ARGS__)
#define PATH_LAYOUT(...) .size = offsetof(struct record_path, text), FIELDS(__VA_ARGS__)
#define BARE .size = sizeof(struct record_bare), FIELDS({FIELD_END, 0, 0})
#define SEGMENT_LAYOUT LAYOUT(segment, SEGMENT(segment))
#define RANGE_LAYOUT LAYOUT(range, N(range.address), N(range.length), N(range.call))
#define CONNECT_LAYOUT LAYOUT(connect, F(ID, connect.id), N(connect.started), \
	ENDPOINT(connect.local), ENDPOINT(connect.remote), F(STRING, connect.interface), \
	N(connect.error), N(connect.network))
#define IS(privacy_, flags_) .privacy = (privacy_), .flags = (flags_)
#define SHARED (TYPE_FROM_ANYONE | TYPE_CHANGES_SEGMENT)

const struct field actor_fields[] = {
	N(header.watched), N(header.job), N(header.step), N(header.pid), N(header.ppid),
	N(header.uid), F(STRING, header.comm), {FIELD_END, 0, 0},
};

const struct record_type_info record_types[256] = {
	[RECORD_FORK] = {IS(OF_OWN_JOB, TYPE_LOCAL),
		LAYOUT(fork, N(fork.started), N(fork.forker), N(fork.shares_memory),
			N(fork.forker_has_threads), N(fork.sibling_is_unreaped))},
	[RECORD_ADOPT] = {IS(OF_OWN_JOB, 0), BARE},
	[RECORD_PROGRAM] = {IS(OF_OWNER_ONLY, TYPE_LOCAL),
		LAYOUT(program, N(program.rank), N(program.rank_is_slurms),
			N(program.is_shell_script),
			F(STRING, program.script))},
	[RECORD_EXEC] = {IS(OF_OWN_JOB, TYPE_LOCAL), PATH_LAYOUT(TEXT)},
	[RECORD_JOB_OUTPUT] = {IS(OF_OWNER_ONLY, TYPE_FACT | TYPE_ALWAYS_KEPT),
		PATH_LAYOUT(N(path.identity.inode), N(path.identity.owner), TEXT)},
	[RECORD_MESSAGE] = {IS(OF_OWNER_ONLY, TYPE_FAILURE),
		LAYOUT(message, F(NUMBERS, message.totals), N(message.errors_time),
			N(message.output_time), N(message.is_discarded), F(BYTES, message.text))},
	[RECORD_CRASH] = {IS(OF_OWNER_ONLY, TYPE_FAILURE),
		LAYOUT(crash, N(crash.crash.time), N(crash.crash.address), N(crash.crash.stack_limit),
			N(crash.crash.mapped_size), N(crash.crash.number), N(crash.crash.code),
			N(crash.crash.flags), LOCATION(crash.crash.frames[FRAME_FAULT]),
			LOCATION(crash.crash.frames[FRAME_CALLER]),
			F(STRING, crash.crash.mapped.text))},
	[RECORD_EXIT] = {IS(OF_OWN_JOB, 0), .error = N(exit.wait_status),
		LAYOUT(exit, N(exit.started), N(exit.peak_rss), N(exit.job_watermark),
			N(exit.job_usage), N(exit.job_limit), N(exit.wait_status),
			N(exit.peak_threads), N(exit.cpu), N(exit.parentage), N(exit.job_swap))},
	[RECORD_SIGNAL] = {IS(OF_OWN_JOB, TYPE_FAILURE | TYPE_NEEDS_SEGMENT),
		LAYOUT(signal, SEGMENT(signal), N(signal.address), N(signal.offset),
			N(signal.tmpfs_size), N(signal.tmpfs_free), N(signal.number),
			N(signal.sender), F(STRING, signal.sender_comm), N(signal.sender_uid),
			N(signal.sender_is_of_job))},
	[RECORD_OOM_KILL] = {IS(OF_OWN_JOB, TYPE_ALWAYS_KEPT),
		LAYOUT(oom_kill, RSS(oom_kill), N(oom_kill.limit), N(oom_kill.scope),
			N(oom_kill.swap))},

	[RECORD_SEGMENT] = {IS(OF_OWN_JOB, TYPE_FROM_ANYONE),
		PATH_LAYOUT(SEGMENT(path), N(path.identity.inode), N(path.identity.device),
			N(path.identity.ipc_namespace), N(path.identity.owner), F(ID, path.name_id),
			TEXT)},
	[RECORD_RESIZE] = {IS(OF_ANYONE, SHARED | TYPE_LOCAL_IF_NUMBERED), SEGMENT_LAYOUT},
	[RECORD_FREE] = {IS(OF_ANYONE, SHARED | TYPE_LOCAL), SEGMENT_LAYOUT},
	/* Without a path, an unlink is shown under the name that the job knows. */
	[RECORD_UNLINK] = {IS(OF_ANYONE, SHARED), .error = N(path.error),
		.private_text = F(PATH, path.text), .stand_in = "",
		PATH_LAYOUT(SEGMENT(path), F(ID, path.name_id), N(path.error), TEXT)},
	[RECORD_NAME] = {IS(OF_ANYONE, SHARED),
		.private_text = F(PATH, path.text), .stand_in = WITHHELD_NAME,
		PATH_LAYOUT(SEGMENT(path), F(ID, path.name_id), TEXT)},
	[RECORD_RENAME] = {IS(OF_OWN_JOB, 0), .error = N(path.error),
		PATH_LAYOUT(N(path.error), TEXT)},
	[RECORD_RMDIR] = {IS(OF_OWN_JOB, 0), .error = N(path.error),
		PATH_LAYOUT(N(path.error), TEXT)},
	[RECORD_MAP] = {IS(OF_OWN_JOB, TYPE_LOCAL_IF_NUMBERED),
		LAYOUT(map, SEGMENT(map), N(map.address), N(map.length), N(map.offset),
			F(ID, map.attachment), N(map.call), N(map.fixed), N(map.dont_fork))},
	[RECORD_UNMAP] = {IS(OF_OWN_JOB, TYPE_LOCAL), RANGE_LAYOUT},
	[RECORD_ADVISE] = {IS(OF_OWN_JOB, 0), RANGE_LAYOUT},
	[RECORD_REMAP] = {IS(OF_OWN_JOB, 0),
		LAYOUT(remap, N(remap.old_address), N(remap.old_length), N(remap.new_address),
			N(remap.new_length), N(remap.keeps_old), N(remap.fixed),
			N(remap.moved_several), N(remap.source_reused), F(ID, remap.segment_id))},
	[RECORD_CALL_FAILED] = {IS(OF_OWN_JOB, TYPE_FAILURE | TYPE_NEEDS_SEGMENT),
		LAYOUT(failure, SEGMENT(failure), N(failure.bytes), N(failure.call),
			N(failure.error), N(failure.subject), N(failure.sysv),
			N(failure.shortage.limit), N(failure.shortage.used),
			N(failure.shortage.resource))},
	[RECORD_PATH_FAILED] = {IS(OF_OWN_JOB, TYPE_FAILURE),
		PATH_LAYOUT(N(path.open_files), N(path.error), TEXT, N(path.failure.call),
			N(path.failure.mount_length))},

	[RECORD_CONNECT_START] = {IS(OF_OWN_JOB, TYPE_LOCAL), CONNECT_LAYOUT},
	[RECORD_CONNECT_END] = {IS(OF_OWN_JOB, TYPE_LOCAL), .error = N(connect.error),
		CONNECT_LAYOUT},
	[RECORD_LISTEN] = {IS(OF_OWN_JOB, 0), .error = N(listen.error),
		LAYOUT(listen, F(ID, listen.id), ENDPOINT(listen.local), N(listen.call),
			N(listen.error), N(listen.network))},

	[RECORD_SAMPLE] = {IS(OF_ANYONE, SHARED | TYPE_LOCAL), SEGMENT_LAYOUT},
	[RECORD_PROCESS] = {IS(OF_OWN_JOB, TYPE_LOCAL),
		LAYOUT(process, N(process.started), F(ID, process.memory_id), RSS(process),
			N(process.peak_rss), N(process.is_snapshot), N(process.may_share_memory))},
	[RECORD_DESCRIPTOR] = {IS(OF_OWN_JOB, TYPE_LOCAL_IF_NUMBERED), SEGMENT_LAYOUT},
	[RECORD_PROCESS_DONE] = {IS(OF_OWN_JOB, TYPE_LOCAL), BARE},
	[RECORD_ACTIVITY] = {IS(OF_OWNER_ONLY, TYPE_LOCAL),
		LAYOUT(activity, N(activity.started), N(activity.pace), N(activity.progress_time),
			N(activity.write_time), N(activity.flags), N(activity.counters.cpu),
			N(activity.counters.read), N(activity.counters.written),
			N(activity.counters.tcp_bytes), F(STRING, activity.library),
			WAIT(activity.wait), N(activity.files.has_gpu), N(activity.files.end_count),
			F(NUMBERS, activity.files.ends))},
	[RECORD_INTERFACE] = {IS(OF_ANYONE, TYPE_FACT | TYPE_FROM_ANYONE),
		LAYOUT(interface, ENDPOINT(interface.address), N(interface.network),
			F(STRING, interface.name), F(STRING, interface.host))},
	[RECORD_PORT_HOLDER] = {IS(OF_ANYONE, TYPE_FACT | TYPE_FROM_ANYONE | TYPE_ANSWER),
		LAYOUT(port_holder, N(port_holder.network), N(port_holder.port),
			N(port_holder.listens))},

	[RECORD_WATCH_START] = {IS(OF_ANYONE, TYPE_FACT),
		LAYOUT(watch_start, N(watch_start.clock_offset), N(watch_start.subject),
			F(STRING, watch_start.node), F(STRING, watch_start.boot_id),
			N(watch_start.missing_hooks), N(watch_start.has_cpu_and_crashes),
			N(watch_start.has_messages), N(watch_start.utc_offset),
			N(watch_start.has_activity))},
	[RECORD_WATCH_END] = {IS(OF_ANYONE, 0), LAYOUT(watch_end, N(watch_end.cut_short))},
	[RECORD_JOB_START] = {IS(OF_OWN_JOB, 0),
		LAYOUT(job_start, N(job_start.run), N(job_start.joined_late),
			N(job_start.only_some_steps))},
	[RECORD_JOB_END] = {IS(OF_OWN_JOB, 0), BARE},
	[RECORD_MEMORY] = {IS(OF_OWN_JOB, TYPE_LOCAL | TYPE_ALWAYS_KEPT),
		LAYOUT(memory, N(memory.use.anon), N(memory.use.shmem), N(memory.use.cache),
			N(memory.use.kernel), N(memory.use.limit), N(memory.cpu.time),
			N(memory.cpu.running), N(memory.cpu.blocked), N(memory.pressure.request),
			N(memory.pressure.swap), N(memory.pressure.throttles),
			N(memory.pressure.major_faults), N(memory.pressure.step_request))},
	[RECORD_PROCESS_GONE] = {IS(OF_OWN_JOB, 0), BARE},
	[RECORD_LIST_HOLDERS] = {IS(OF_ANYONE, 0), BARE},
	[RECORD_LOST] = {IS(OF_ANYONE, TYPE_ALWAYS_KEPT), LAYOUT(lost, F(LOSSES, lost.counts))},
	[RECORD_ALLOCATION] = {IS(OF_OWN_JOB, TYPE_FACT | TYPE_ALWAYS_KEPT),
		LAYOUT(allocation, N(allocation.cpus), N(allocation.node_count),
			F(STRING, allocation.nodes), F(STRING, allocation.request.name),
			F(STRING, allocation.request.user), N(allocation.request.array_job),
			N(allocation.request.array_task), N(allocation.request.memory),
			N(allocation.request.memory_unit), N(allocation.request.time_limit),
			N(allocation.request.het_job), N(allocation.request.het_offset))},
	[RECORD_FILESYSTEM] = {IS(OF_ANYONE, TYPE_FACT | TYPE_ANSWER),
		LAYOUT(filesystem, N(filesystem.device), F(STRING, filesystem.point))},
	[RECORD_OCCUPANT] = {IS(OF_ANYONE, TYPE_FACT | TYPE_ABOUT_OTHERS),
		.private_text = F(STRING, occupant.largest), .stand_in = "",
		LAYOUT(occupant, N(occupant.files), N(occupant.bytes), N(occupant.device),
			F(STRING, occupant.largest), N(occupant.job))},
	[RECORD_CHECKPOINT_BEGIN] = {IS(OF_ANYONE, 0),
		LAYOUT(checkpoint, N(checkpoint.lacks_segments))},
	[RECORD_CHECKPOINT_END] = {IS(OF_ANYONE, 0), BARE},
	[RECORD_TOTALS] = {IS(OF_OWN_JOB, TYPE_FACT),
		LAYOUT(totals, F(NUMBERS, totals.events), F(NUMBERS, totals.failures),
			N(totals.processes), N(totals.segments), N(totals.connects), N(totals.freed),
			N(totals.peak), N(totals.cpu))},
	[RECORD_SYMBOL] = {IS(OF_OWNER_ONLY, TYPE_FACT | TYPE_FAILURE),
		LAYOUT(symbol, N(symbol.inode), N(symbol.offset), N(symbol.line),
			F(STRING, symbol.function), F(STRING, symbol.file))},
	[RECORD_SLURM_STATE] = {IS(OF_OWN_JOB, TYPE_FACT | TYPE_ALWAYS_KEPT),
		LAYOUT(slurm_state, N(slurm_state.source), N(slurm_state.wait_status),
			F(STRING, slurm_state.state))},
	[RECORD_MEMORY_KILL] = {IS(OF_OWN_JOB, TYPE_FACT | TYPE_ALWAYS_KEPT),
		LAYOUT(memory_kill, N(memory_kill.used), N(memory_kill.limit),
			N(memory_kill.is_virtual))},
	[RECORD_SUMMARY] = {IS(OF_OWNER_ONLY, TYPE_FACT),
		LAYOUT(summary, N(summary.started), N(summary.ended), N(summary.cpu),
			N(summary.program_cpu), N(summary.peak), N(summary.limit),
			N(summary.input_bytes), N(summary.cpus),
			N(summary.node_count), N(summary.has_batch_step), N(summary.is_unfinished),
			N(summary.is_plain), N(summary.seeks_deleter), F(STRING, summary.outcome),
			F(STRING, summary.state), F(STRING, summary.cause),
			F(STRING, summary.cause_node), F(STRING, summary.program),
			F(STRING, summary.name), F(STRING, summary.nodes))},
};
/* clang-format on */

bool record_is_failure(const union record *record)
{
	static const __u64 zero;
	const struct field *error = &record_types[record->header.type].error;

	return record_is(record, TYPE_FAILURE) ||
	       memcmp((const char *)record + error->offset, &zero, error->size) != 0;
}

const union record *record_for_owner(const union record *record, __u32 job, __u32 owner)
{
	const struct record_type_info *type = &record_types[record->header.type];
	bool of_own_job = record->header.job == job && !record_is(record, TYPE_ABOUT_OTHERS);
	static union record copy;
	char *text = (char *)&copy + type->private_text.offset;

	if (record->header.uid == owner || (of_own_job && type->privacy != OF_OWNER_ONLY))
		return record;
	if (type->privacy != OF_ANYONE)
		return NULL;
	memcpy(&copy, record, record->header.size);
	/* Root's programs keep their names: the job's owner needs to hear of systemd-logind. */
	if (record->header.uid)
		memset(copy.header.comm, 0, COMM_SIZE);
	if (type->private_text.form == FIELD_STRING) {
		strncpy(text, type->stand_in, type->private_text.size);
	} else if (type->private_text.form == FIELD_PATH) {
		copy.path.flags = 0;
		copy.header.size = stpcpy(text, type->stand_in) + 1 - (char *)&copy;
	}
	return &copy;
}
