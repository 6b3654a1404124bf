"""Connects and listeners that fail, each beside its healthy twins."""

import socket

from casebook import *


def test_case_c_workers_advertise_a_network_that_does_not_answer(jobs, node):
    node.add_other_host()
    node.set(Path("/proc/sys/net/ipv4/tcp_syn_retries"), 1)
    failure, twins = jobs.case("network", "wrong-network")
    jobs.run()
    failure.assert_status(1)
    assert failure.saw("detail", event="connect", errno="") == ["ib1"] * 2
    for job in jobs.all:
        assert job.saw("detail", event="connect", errno="ETIMEDOUT") == ["eth1"] * 4
    failure.assert_cause("connect-timeout", "10.78.1.2", "eth1", "ib1", "ib2", "untried")
    twins.assert_blameless()


def test_case_13_a_rank_tries_its_own_docker0_and_hangs(jobs, node):
    node.add_other_host()
    hung, twins = jobs.case("network", "own-bridge")
    jobs.start()
    hung.gate.await_arrival()
    for job in twins:
        job.await_end()
    output_of("scancel", hung.id)
    jobs.finish()
    hung.assert_status("SIGTERM")
    for job in jobs.all:
        assert job.saw("remote", event="connect", errno="ECONNREFUSED") == ["172.17.0.1:1024"]
    hung.assert_cause("connect-refused", "172.17.0.1", "docker0", outcome="cancelled")
    twins.assert_blameless()


def test_case_14_the_peers_second_address_is_unreachable(jobs, node):
    node.add_other_host()
    failure, twins = jobs.case("network", "unreachable")
    jobs.run()
    failure.assert_status(1)
    for job in jobs.all:
        assert job.saw("remote", event="connect", errno="EHOSTUNREACH") == ["10.78.4.2:9000"] * 10
    failure.assert_cause("connect-unreachable", "10.78.4.2", "10.78.2.2")
    twins.assert_blameless()


def test_case_15_the_port_is_taken(jobs):
    by_listener, twins = jobs.case("network", "port-of-listener")
    by_connection = jobs.variant("network", "port-of-connection", "fails")
    with socket.create_server(("127.0.0.1", 0)) as outside:
        by_outsider = jobs.variant("network", "port-given", "fails", outside.getsockname()[1])
        jobs.run()
    holders = {by_listener: by_listener["holder"], by_connection: by_connection["holder"], by_outsider: os.getpid()}
    for job, holder in holders.items():
        job.assert_status(1)
        assert job.saw("local", event="listen", errno="EADDRINUSE") == [f"127.0.0.1:{job['port']}"]
        job.assert_cause("port-in-use", job["port"], holder)
    twins.assert_blameless()


def test_case_16_nobody_starts_the_server(jobs):
    failure, twins = jobs.case("network", "no-server")
    jobs.run()
    failure.assert_status(1)
    assert failure.saw("errno", event="connect") == ["ECONNREFUSED"] * 60
    assert twins.healthy.saw("errno", event="connect") == ["ECONNREFUSED"] * 30 + [""]
    failure.assert_cause("connect-refused", "127.0.0.1", failure["port"])
    twins.assert_blameless()


def test_refusals_that_follow_a_crash_are_not_its_cause(jobs):
    job = jobs.variant("network", "server-crash", "fails")
    jobs.run()
    assert job.saw("status", event="exit") == ["SIGABRT", "1"]
    assert job.saw("errno", event="connect") == [""] + ["ECONNREFUSED"] * 5
    job.assert_cause("crash", "SIGABRT", "server_crash")
