/* SPDX-License-Identifier: GPL-2.0-only */
/* What the rules share. An inquiry is about one run of one job on one node. */
#pragma once

#include "base/tables.h"
#include "findings/report.h"
#include "findings/words.h"

#define MIB (1ULL << 20)
/* How far two nodes' clocks are taken to differ. NTP on a cluster does much better. */
#define CLOCK_SKEW (50 * MILLISECOND)

struct inquiry;
struct fault;

/*
 * A fault is a failed call that may explain its process's death. Whether it does is decided in
 * blame.c, the same way for every kind.
 */
enum weight {
	FAINT,	 /* it is tolerated more often than not */
	COMMON,	 /* healthy jobs have it too */
	SERIOUS, /* worth a warning even if the job went on */
	FATAL,
};

struct fault_kind {
	const char *code;
	enum weight weight;
	bool may_follow; /* from another process's death */
	bool stays_open; /* although the process goes on working */
	/* At the death. False if it was harmless after all; it may also change the kind. Optional.
	 */
	bool (*examine)(struct inquiry *inquiry, struct fault *fault);
	/* Writes the message and the advice. */
	void (*explain)(struct inquiry *inquiry, const struct fault *fault,
			struct finding *finding);
};

/* One process's faults of one kind, since it last made progress. */
struct fault {
	const struct fault_kind *kind;
	__u64 count;
	struct kept_event first;
	struct kept_event last;
	struct kept_event related; /* what led to it */
	__u64 time;		   /* when it was last felt */
	__u64 window;		   /* how soon after that the process must die */
	bool is_retried;
	bool may_hang; /* the process may wait for ever instead */

	/* As the kind needs them. */
	struct shortage shortage;
	__u32 place; /* a device or a network */
	__u64 offset;
	__u64 workers;
	struct fault *next;
};

struct suspect {
	__u32 pid;
	__u64 step;
	__u64 started;
	char comm[COMM_SIZE + 1];
	struct fault *faults;
	struct death *bereavement; /* the death that it would pass on */
	__u64 childs_status;	   /* that the child brought it with */
	__u64 bereaved_at;
	bool went_on; /* after that */
	enum sender signalled_by;
	__u64 signalled_at;
	bool oom_killed;
	bool listens;

	/* For not_shared.c. */
	__u64 workers; /* that it has connected to */
	__u32 master;  /* the last to connect to it */
	bool has_shared;
	UT_hash_handle hh;
};

/* The first of a chain of bad exits. */
struct death {
	size_t users;
	__u64 time; /* of its fault, if it has one */
	struct kept_event end;
	struct fault *fault;
	enum weight weight;
	bool is_explained;	/* by its fault, or by the OOM killer */
	bool is_weighty;	/* others may well fail of it */
	enum sender induced_by; /* SENDER_NONE if it died by itself */
	struct kept_event signal;
};

/* All the deaths that one kind of fault explains. */
struct charge {
	const struct fault_kind *kind;
	__u64 deaths;
	struct death *example; /* NULL if they are no finding */
	enum severity severity;
};

struct blame {
	struct suspect *suspects;
	__u64 changes; /* of the set of suspects, or of their names */
	struct charge *charges;
	size_t charge_count;
	__u64 progressed; /* when any process last did */
	struct kept_event last_signal;

	struct death *crash;	 /* the latest that others may fail of */
	struct death *failure;	 /* of top tasks, in the present episode */
	__u64 failed_at;	 /* the last of that episode */
	struct death *first;	 /* of the job's first episode, once that is over */
	struct death *hang;	 /* what the job was waiting on when it was stopped */
	struct kept_event stop;	 /* the manager's signal to a top task */
	__u64 manager_signalled; /* when last it signalled any process */
	bool script_was_stopped;
	bool script_is_over;
};

struct port {
	__u16 number;
	struct kept_event listen;
	UT_hash_handle hh;
};

/* A node, across its jobs and recordings. */
struct site {
	char name[NODE_NAME_SIZE];
	const struct node_facts *facts;
	struct port *listeners;
	struct port_user {
		__u32 pid;
		__u32 job;
	} * port_users; /* who last connected from each port; NULL until one has */
	UT_hash_handle hh;
};

struct inquiry {
	struct {
		const struct node_facts *facts;
		__u64 job;
	} key;
	struct analysis *analysis;
	struct site *site;
	struct blame blame;
	void **states; /* of each rule */

	/* Once the job, or its watch, is over. */
	struct job_summary summary;
	struct record_allocation *allocation;
	enum outcome outcome;
	__u64 suggested_mem;
	struct finding *findings;
	size_t finding_count;
	struct inquiry *prev, *next;
	UT_hash_handle hh;
};

struct analysis {
	report_consumer *consume;
	void *context;
	bool merges;
	struct inquiry *open;
	struct inquiry *latest;
	struct inquiry *closed;
	struct site *sites;
	struct deletions *deletions;
};

/* Any function may be NULL. A rule has `state_size` zeroed bytes of its own in each inquiry. */
struct rule {
	size_t state_size;
	__u32 events; /* a bit for each event_type that on_event() wants */
	void (*on_event)(struct inquiry *inquiry, void *state, const struct event *event);
	__u32 rows; /* and for each other row_kind */
	void (*on_row)(struct inquiry *inquiry, void *state, enum row_kind kind, const void *row);
	void (*conclude)(struct inquiry *inquiry, void *state);
	void (*release)(void *state);
};

#define BIT(number) (1U << (number))

/* rules.c */
extern const struct rule *const rules[];
extern const size_t rule_count;
void *state_of(const struct inquiry *inquiry, const struct rule *rule);

/* findings.c */
/* Valid until the next is added. */
struct finding *add_finding(struct inquiry *inquiry, const char *code, enum severity severity,
			    __u64 time);
const struct finding *find_finding(const struct inquiry *inquiry, const char *code);
/* An empty event, or one that is there already, is left out. */
void add_evidence(struct finding *finding, const struct event *event);
void finding_free(struct finding *finding);
/* Whether the first came before the second, even if their nodes' clocks differ. */
bool is_clearly_before(const struct event *first, const struct event *second);
__u64 lost_events(const struct job_summary *summary);
bool saw_whole_job(const struct job_summary *summary);

/* suspects.c */
struct suspect *find_suspect(struct inquiry *inquiry, __u64 pid);
/* Notes the event against its process; NULL if that is not the job's. */
struct fault *note_fault(struct inquiry *inquiry, const struct fault_kind *kind,
			 const struct event *event);
void withdraw_fault(struct suspect *suspect, const struct fault_kind *kind);
struct fault *copy_fault(const struct fault *fault);
void fault_free(struct fault *fault);
void follow_suspects(struct inquiry *inquiry, const struct event *event);
void dismiss_suspect(struct inquiry *inquiry, struct suspect *suspect);

/* blame.c */
void release_death(struct death *death);
/* Whether it is about the top task of the batch step, or the command of `shmwatch run`. */
bool is_script(const struct event *event);
void on_signalled(struct inquiry *inquiry, const struct event *event);
void on_death(struct inquiry *inquiry, const struct event *event);
/* Sets the outcome, and adds the findings that faults give. */
void conclude_blame(struct inquiry *inquiry);
void blame_free(struct inquiry *inquiry);

/* verdict.c: makes one report of a job's closed inquiries, and hands it on. */
void deliver_report(struct analysis *analysis, struct inquiry **inquiries, size_t count);

/* deletions.c */
struct deletion {
	struct kept_event unlink;
	__u64 creator_pid;
	__u64 mappers;
};

void note_deletion(struct analysis *analysis, const struct event *event);
/* The last deletion of the name that the event failed on, or NULL. */
const struct deletion *find_deletion(const struct analysis *analysis, const struct event *failed);
const struct event *find_unlink(const struct inquiry *inquiry, __u64 segment);
void deletions_free(struct deletions *deletions);

/* sites.c */
struct site *site_of(struct analysis *analysis, const struct node_facts *facts);
void note_ports(struct site *site, const struct event *event);
/* The last listen on that port by any watched job, or NULL. */
const struct event *find_listener(const struct site *site, __u16 number);
bool is_loopback(const struct endpoint *address);
bool is_own_address(const struct inquiry *inquiry, __u32 network, const struct endpoint *address);
void sites_free(struct analysis *analysis);

/* sizing.c */
__u64 round_up_mem(__u64 bytes);
/* "`--mem=4G`, or `--mem-per-cpu=1G` with its 4 CPUs" */
const char *mem_options(const struct inquiry *inquiry, __u64 bytes);
