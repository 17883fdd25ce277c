"""`--rm` never costs a byte."""

import pytest
from shell_tools import TEXT, kkt, names, read, stored, text, write

LOG_STEPS = """
    import stat
    from kkt_compress.streams import jobs
    def log(owner, name, describe):
        real = getattr(owner, name)
        def logged(*arguments):
            os.write(1, describe(arguments[0]).encode())
            return real(*arguments)
        setattr(owner, name, logged)
    log(jobs, "decode_block", lambda _: "decode ")
    log(os, "fsync", lambda file: "sync-folder " if stat.S_ISDIR(os.fstat(file).st_mode) else "sync ")
    log(os, "link", lambda _: "rename ")
    log(os, "unlink", lambda path: "" if ".tmp" in path else "delete")
"""


def test_the_input_goes_last(inject):
    logging = inject(LOG_STEPS)
    assert kkt("--rm", write("a"), env=logging) == b"decode sync rename sync-folder delete"
    assert names() == ["a.kkt"]
    assert kkt("-d", "--rm", "a.kkt", env=logging) == b"decode sync rename sync-folder delete"
    assert (names(), read("a")) == (["a"], TEXT)
    assert kkt("a", env=logging) == b"rename "


@pytest.mark.parametrize("fault", ["data.upper()", "data[:-1]", "data and data + b'x'"])
def test_an_output_that_decodes_to_something_else_is_caught(inject, fault):
    faulty = inject(f"""
        from kkt_compress.streams.jobs import Encoder
        feed = Encoder.feed
        Encoder.feed = lambda self, view: feed(self, memoryview((lambda data: {fault})(bytes(view))))
    """)
    kkt("--rm", write("a"), env=faulty, status=1, says="did not decode to the input")
    assert (names(), read("a")) == (["a"], TEXT)


@pytest.mark.parametrize(
    "change",
    [
        "open('a', 'ab', 0).write(b'more')",
        "s = os.stat('a'); open('a', 'r+b', 0).write(b'#'); os.utime('a', ns=(0, s.st_mtime_ns))",
        "open('b', 'wb', 0).write(b'new'); os.replace('b', 'a')",
    ],
)
def test_an_input_that_changed_is_kept(inject, change):
    meddling = inject(f"""
        def fsync(_):
            {change}
        os.fsync = fsync
    """)
    kkt("--rm", write("a"), env=meddling, status=1, says="a: changed")
    assert read("a") != TEXT


def test_a_failed_sync_keeps_the_input(inject):
    failing = inject("def fail(_): raise OSError(5, 'Input/output error')\nos.fsync = fail")
    kkt("--rm", write("a"), env=failing, status=1, says="a.kkt: Input/output error")
    assert names() == ["a"]


def test_a_damaged_archive_is_kept():
    kkt("-d", "--rm", write("a.kkt", stored()[:-1]), status=1, says="truncated")
    assert names() == ["a.kkt"]


@pytest.mark.parametrize("flags", ["-c", "-dc", "-t", "-l"])
def test_nothing_is_deleted_without_an_output_file(flags):
    kkt("--rm", flags, write("a.kkt", stored()))
    assert names() == ["a.kkt"]


def test_many_files_on_several_threads_are_reported_in_order():
    contents = {f"{i:03}": text(40_000 if i % 7 == 0 else i, i) for i in range(150)}
    for name, data in contents.items():
        write(name, data)
    kkt("--rm", "-v", "-T3", "--block-size=20k", *contents, says=[f"kkt: {name}: " for name in contents])
    assert kkt("-dc", "-T3", *names()) == b"".join(contents.values())


def test_a_full_sync_is_used_where_there_is_one(inject):
    like_macos = inject("""
        import fcntl
        fcntl.F_FULLFSYNC = 51
        fcntl.fcntl = lambda _, command: os.write(1, b"%d " % command)
    """)
    assert kkt("--rm", "--model=store", write("a"), env=like_macos) == b"51 51 "
