from jobs import cut_small, leaks, write_leaks

from splitcli.partitions import runtime


def test_the_disk_gives_the_findings_of_memory(monkeypatch):
    write_leaks()
    expected = leaks()
    assert {"".join(names): message.split()[0] for names, message in expected if names} == {
        "ab": "is",
        "late": "is",
        "log": "sorts",
        "id": "follows",
        "path": "holds",
    }
    assert [] in (names for names, _ in expected)
    cut_small(monkeypatch, 7000)
    monkeypatch.setattr(runtime.Runtime, "fits", lambda *_: False)
    assert leaks() == expected
