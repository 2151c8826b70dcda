"""Cores and memory under cgroup limits, read by a new process from a made-up tree."""

import subprocess
import sys

import psutil
import pytest

GB = 2**30
PROBE = """
import os, pathlib, sys
from clustering import machine
from worker.settings import Settings

machine.CGROUPS = pathlib.Path(sys.argv[1])
machine.MEMBERSHIP = machine.CGROUPS / "membership"
os.sched_getaffinity = lambda _: range(64)
print(machine.available_cores(), Settings().max_job_memory_bytes)
"""
CASES = {
    "no cgroups": ({}, 64, None),
    "v2 container": (
        {"membership": "0::/", "cpu.max": "150000 100000", "memory.max": GB},
        2,
        GB,
    ),
    "v2 without limits": (
        {"membership": "0::/", "cpu.max": "max 100000", "memory.max": "max"},
        64,
        None,
    ),
    "v2 unit in a tighter slice": (
        {
            "membership": "0::/a.slice/b:c.service",
            "a.slice/cpu.max": "800000 100000",
            "a.slice/memory.max": GB,
            "a.slice/b:c.service/cpu.max": "10000 100000",
            "a.slice/b:c.service/memory.max": 2 * GB,
        },
        1,
        GB,
    ),
    "v1 container, which has its own group at the top": (
        {
            "membership": "4:memory:/docker/id\n3:cpuset:/\n2:cpu,cpuacct:/docker/id\n0::/",
            "cpu/cpu.cfs_quota_us": 300000,
            "cpu/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": GB,
        },
        3,
        GB,
    ),
    "v1 without limits": (
        {
            "membership": "4:memory:/job\n2:cpu:/job",
            "cpu/job/cpu.cfs_quota_us": -1,
            "cpu/job/cpu.cfs_period_us": 100000,
            "memory/job/memory.limit_in_bytes": 2**63 - 4096,
        },
        64,
        None,
    ),
}


@pytest.mark.parametrize(("files", "cores", "memory"), CASES.values(), ids=CASES)
def test_cores_and_memory_follow_the_tightest_limit(tmp_path, files, cores, memory):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    printed = subprocess.check_output([sys.executable, "-c", PROBE, tmp_path], text=True)
    memory = memory or psutil.virtual_memory().total
    assert list(map(int, printed.split())) == [cores, memory * 3 // 4]
