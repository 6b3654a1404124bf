/* SPDX-License-Identifier: GPL-2.0-only */
/* Addresses, for connects and listeners. */
#pragma once

#include "common.h"

/* For sockets that a process is found to have. */
int list_pending_connect(__u64 socket, __u64 task_address, __u64 membership);
int end_attempt(__u64 socket, int established);
int report_listener(__u64 file_address, __u64 task_address, __u64 membership, __u32 call,
		    int error);

/* Sends the addresses of a watched caller's network, unless they were sent a moment ago. */
int refresh_interfaces(void);

static __always_inline bool is_ipv4(const struct endpoint *endpoint)
{
	const __u32 *words = (const __u32 *)endpoint->address;

	return !words[0] && !words[1] && words[2] == bpf_htonl(0xffff);
}

static __always_inline void set_ipv4(struct endpoint *endpoint, __be32 address)
{
	__u32 *words = (__u32 *)endpoint->address;

	words[0] = 0;
	words[1] = 0;
	words[2] = bpf_htonl(0xffff);
	words[3] = address;
}

static __always_inline void read_remote(struct endpoint *remote, struct sock *sk)
{
	if (BPF_CORE_READ(sk, __sk_common.skc_family) == AF_INET)
		set_ipv4(remote, BPF_CORE_READ(sk, __sk_common.skc_daddr));
	else if (bpf_core_field_exists(sk->__sk_common.skc_v6_daddr))
		BPF_CORE_READ_INTO(&remote->address, sk, __sk_common.skc_v6_daddr);
	remote->port = bpf_ntohs(BPF_CORE_READ(sk, __sk_common.skc_dport));
	remote->known = true;
}

static __always_inline void read_own_address(struct endpoint *local, struct sock *sk)
{
	struct inet_sock *inet = (void *)sk;

	if (BPF_CORE_READ(sk, __sk_common.skc_family) == AF_INET)
		set_ipv4(local, BPF_CORE_READ(sk, __sk_common.skc_rcv_saddr));
	else if (bpf_core_field_exists(sk->__sk_common.skc_v6_rcv_saddr))
		BPF_CORE_READ_INTO(&local->address, sk, __sk_common.skc_v6_rcv_saddr);
	local->port = bpf_ntohs(BPF_CORE_READ(inet, inet_sport));
	local->known = true;
}

static __always_inline bool read_user_address(struct endpoint *endpoint, const void *address)
{
	struct {
		__u16 family;
		__be16 port;
		__be32 ipv4; /* or the flow label, which the IPv6 address follows */
	} start;

	if (bpf_probe_read_user(&start, sizeof(start), address))
		return false;
	if (start.family == AF_INET)
		set_ipv4(endpoint, start.ipv4);
	else if (start.family != AF_INET6 ||
		 bpf_probe_read_user(endpoint->address, sizeof(endpoint->address),
				     address + sizeof(start)))
		return false;
	endpoint->port = bpf_ntohs(start.port);
	endpoint->known = true;
	return true;
}
