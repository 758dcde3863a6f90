import pytest

from monet_mudata._runtime import memory

MIB = 2**20


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    def lay_out(own, files):
        for name, content in {"own": own, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    monkeypatch.setattr(memory, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    return lay_out


def test_the_cap_of_a_parent_cgroup_counts_and_the_file_cache_is_free(cgroups):
    cgroups(
        "0::/job/step",
        {
            "job/step/memory.max": "max",
            "job/memory.max": 100 * MIB,
            "job/memory.current": 70 * MIB,
            "job/memory.stat": f"anon 1\ninactive_file {15 * MIB}\nactive_file {5 * MIB}",
        },
    )
    assert memory.available_bytes() == 50 * MIB
    memory.require_memory(50 * MIB, "This", "Use less.")
    with pytest.raises(
        MemoryError, match=r"This needs about 2\.0 GiB, but 0\.05 GiB are available\. Use less\."
    ):
        memory.require_memory(2**31, "This", "Use less.")


def test_a_version_1_cgroup_inside_a_container(cgroups):
    cgroups(
        "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc",
        {
            "memory/memory.limit_in_bytes": 100 * MIB,
            "memory/memory.usage_in_bytes": 70 * MIB,
            "memory/memory.stat": f"inactive_file 1\ntotal_inactive_file {10 * MIB}",
        },
    )
    assert memory.available_bytes() == 40 * MIB


def test_without_cgroups_the_machine_decides(cgroups):
    assert 100 * MIB < memory.available_bytes() <= memory.psutil.virtual_memory().total
