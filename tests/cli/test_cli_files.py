"""Names, outputs and the inputs that are left alone."""

import os
import resource
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from shell_tools import TEXT, kkt, names, noise, read, shell, stored, text, wait_until, with_variables, write

from kkt_compress import decompress


def test_success_keeps_the_input_and_prints_nothing():
    assert kkt(write("a")) == b""
    assert names() == ["a", "a.kkt"]
    os.unlink("a")
    assert kkt("-d", "a.kkt") == b""
    assert (names(), read("a")) == (["a", "a.kkt"], TEXT)


def test_suffixes():
    kkt("-S", ".z", write("a"))
    os.unlink("a")
    kkt("-d", "-S", ".z", "a.z", write("b.tkkt", stored()), write("c.kkt", stored()))
    assert read("a") == read("b.tar") == read("c") == TEXT


def test_standard_streams_among_files():
    archive = kkt("-c", write("a", b"one "), "-", write("b", b" three"), input=b"two")
    assert kkt("-d", "-o", "-", input=archive) == b"one two three"


def test_the_output_takes_mode_and_nanosecond_times_but_no_setuid():
    times = (1_500_000_000_123_456_789, 1_400_000_000_987_654_321)
    write("a").chmod(0o6754)
    os.utime("a", ns=times)
    kkt("a")
    status = os.stat("a.kkt")
    assert (stat.S_IMODE(status.st_mode), status.st_atime_ns, status.st_mtime_ns) == (0o754, *times)


def test_the_output_takes_the_owner():
    owner = (12345, 54321) if os.geteuid() == 0 else (os.geteuid(), [os.getegid(), *os.getgroups()][-1])
    os.chown(write("a"), *owner)
    kkt("a")
    assert (os.stat("a.kkt").st_uid, os.stat("a.kkt").st_gid) == owner


def test_another_group_does_not_inherit_the_groups_rights(inject):
    write("a").chmod(0o664)
    kkt("a", env=inject("def refuse(*_): raise PermissionError\nos.fchown = refuse"))
    assert stat.S_IMODE(os.stat("a.kkt").st_mode) == 0o644


def test_an_output_from_a_pipe_follows_the_umask():
    kkt("-o", "out", input=TEXT, umask=0o027)
    assert stat.S_IMODE(os.stat("out").st_mode) == 0o640


def start_writing(*arguments, **options):
    """A command that is waiting for its input, and its temporary file."""
    process = subprocess.Popen(["kkt", *arguments], stdin=subprocess.PIPE, stderr=subprocess.PIPE, **options)
    return process, wait_until(lambda: next(Path().rglob(".kkt-*"), None))


@pytest.mark.parametrize("has_links", [True, False])
def test_a_private_file_beside_the_output_is_renamed_and_replaces_nothing(inject, has_links):
    os.mkdir("folder")
    no_links = inject("def refuse(*_): raise PermissionError(1, 'no')\nos.link = refuse")
    environment = None if has_links else no_links
    process, temporary = start_writing("-o", "folder/out", umask=0, env=environment)
    assert (temporary.parent.name, stat.S_IMODE(temporary.stat().st_mode)) == ("folder", 0o600)
    write("folder/out", b"newcomer")
    assert b"already exists" in process.communicate(TEXT)[1]
    assert (process.returncode, names(), read("folder/out")) == (1, ["folder/out"], b"newcomer")
    kkt("-o", "folder/other", input=TEXT, env=environment)
    assert names() == ["folder/other", "folder/out"]


def test_an_existing_output_is_an_error_and_survives_a_failed_replacement():
    write("a", b"old"), write("a.kkt", stored()[:-1])
    kkt("-d", "a.kkt", input=b"y\n", status=1, says="a: already exists")
    kkt("-df", "a.kkt", status=1, says="truncated")
    assert (names(), read("a")) == (["a", "a.kkt"], b"old")
    kkt("-df", write("a.kkt", stored()))
    assert read("a") == TEXT


@pytest.mark.parametrize("destination", ["precious", "missing"])
def test_a_symlink_is_replaced_and_not_written_through(destination):
    write("precious", b"precious"), write("a"), os.symlink(destination, "out")
    kkt("a", "-o", "out", status=1, says="already exists")
    kkt("-f", "a", "-o", "out")
    assert (names(), read("precious")) == (["a", "out", "precious"], b"precious")
    assert not os.path.islink("out")


def test_a_directory_is_never_replaced():
    os.mkdir("a.kkt")
    kkt("-f", write("a"), status=1, says="a.kkt: Is a directory")


@pytest.mark.parametrize(
    "script",
    [
        "kkt -f a -o ./a",
        "ln a link && kkt -f a -o link",
        "ln -s a a.kkt && kkt -f a",
        "kkt -f -o a < a",
        "kkt -c a >> a",
        "kkt < a >> a",
        "kkt -c b a >> a",
        "kkt a -o /dev/stdout >> a",
    ],
)
def test_the_output_may_not_be_an_input(script):
    write("a"), write("b")
    shell(script, status=1, says="both an input and the output")
    assert read("a") == TEXT


def test_devices_fifos_and_descriptors_are_written_directly():
    write("a").chmod(0o600)
    os.mkfifo("fifo", 0o644)
    before = os.stat("fifo")
    archive = shell("cat fifo & kkt a -o fifo && wait")
    assert decompress(archive) == TEXT
    assert (os.stat("fifo").st_ino, os.stat("fifo").st_mode) == (before.st_ino, before.st_mode)
    assert shell("kkt a -o >(cat)") == kkt("a", "-o", "/dev/stdout") == archive
    kkt("a", "-o", os.devnull)
    shell("ln -s /dev/stdout link; printf start > log; kkt a -o link >> log")
    assert (read("log"), os.readlink("link")) == (b"start" + archive, "/dev/stdout")


def test_after_a_failure_the_rest_are_processed_and_an_error_outranks_a_skip():
    os.mkdir("folder")
    write("a.kkt", stored()), write("bad.kkt", stored()[:2000]), write("z.kkt", stored())
    messages = ["missing.kkt: No such file", "bad.kkt: truncated", "folder: is a directory"]
    kkt("-d", "a.kkt", "missing.kkt", "bad.kkt", "folder", "z.kkt", status=1, says=messages)
    assert names() == ["a", "a.kkt", "bad.kkt", "z", "z.kkt"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("folder", "is a directory"),
        ("a.kkt", "already has"),
        ("-d plain", "unknown suffix"),
        ("-d folder/.kkt", "unknown suffix"),
        ("fifo", "not a regular file"),
        ("--rm fifo -o out", "not a regular file"),
        ("--rm symlink", "symbolic link"),
        ("--rm hard", "hard links"),
        ("-r shortcut", "symbolic link"),
    ],
)
def test_skipped_with_status_2(line, reason):
    for name in ("folder/.kkt", "a.kkt", "plain"):
        write(name, stored())
    (
        os.mkfifo("fifo"),
        os.symlink("plain", "symlink"),
        os.link("a.kkt", "hard"),
        os.symlink("folder", "shortcut"),
    )
    before = names()
    kkt(*line.split(), status=2, says=reason)
    assert names() == before


def test_what_lifts_a_skip():
    kkt("-f", write("a.kkt"))
    assert kkt("-dc", Path("a.kkt.kkt").rename("plain")) == TEXT
    assert shell("kkt -c <(cat a.kkt) | kkt -d") == TEXT


def test_quiet_and_verbose():
    kkt("-q", ".", status=2)
    kkt("-q", "missing", status=1, says="No such file")
    kkt("-qq", "missing", status=1)
    kkt("-v", write("a"), says="a: 3500 -> ")
    kkt("-tv", "a.kkt", says="a.kkt: OK")


def test_recursion_follows_no_symlink_and_passes_over_finished_files():
    write("tree/a"), write("tree/deep/er/b"), write("tree/done.kkt", stored()), write("outside/c")
    os.symlink("../outside", "tree/folder"), os.symlink("../outside/c", "tree/file")
    kkt("-r", "--rm", "tree")
    untouched = ["outside/c", "tree/file", "tree/folder"]
    assert names() == sorted([*untouched, "tree/a.kkt", "tree/deep/er/b.kkt", "tree/done.kkt"])
    write("tree/plain")
    kkt("-tr", "tree")
    kkt("-dr", "--rm", "tree")
    assert names() == sorted([*untouched, "tree/a", "tree/deep/er/b", "tree/done", "tree/plain"])


def test_recursion_does_not_wait_for_a_fifo():
    os.mkfifo("fifo")
    kkt("-rc", ".", status=2, says="not a regular file")


ODD_NAMES = ["a b", "line\nbreak", "-dash", os.fsdecode(b"bad\xff"), "x" * 250, "\x1b[2J\x9b{0}", "naïve"]


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_odd_names(locale):
    archives = [f"{name}.kkt" for name in ODD_NAMES]
    shown = ["a b", r"line\nbreak", "-dash", r"bad\xff", "x" * 250, r"\x1b[2J\x9b{0}", "naïve"]
    environment = with_variables(LC_ALL=locale)
    kkt("--rm", "-v", "--", *map(write, ODD_NAMES), says=shown, env=environment)
    rows = kkt("-l", "--", *archives, env=environment).decode().splitlines()[1:-1]
    assert all(row.endswith(f" {name}.kkt") for row, name in zip(rows, shown, strict=True))
    kkt("-d", "--", *archives, env=environment)
    assert {read(name) for name in ODD_NAMES} == {TEXT}


def test_a_name_too_long_for_the_suffix():
    kkt(write("x" * 253), status=1, says="too long")
    assert len(names()) == 1


def test_a_file_size_limit_leaves_no_partial_file():
    write("a", noise(100_000))
    options = {
        "env": with_variables(PYTHONUNBUFFERED="1", PYTHONDONTWRITEBYTECODE="1"),
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    }
    kkt("--model=store", "--rm", "a", status=1, says="a.kkt: File too large", **options)
    assert names() == ["a"]
    shell("kkt --model=store -c a > short", status=1, says="(stdout): File too large", **options)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["-c a a", "-dc a.kkt a.kkt", "-l a.kkt a.kkt", "--help"])
def test_a_full_or_closed_stdout_is_one_line(command):
    write("a"), write("a.kkt", stored())
    shell(f"kkt {command} > /dev/full", status=1, says="(stdout): No space left")
    shell(f"kkt {command} >&-", status=1, says="(stdout): Bad file descriptor")


def test_closed_streams_that_are_not_needed_do_no_harm():
    write("a")
    shell("kkt -v --progress a <&- >&- 2>&-")
    assert shell("kkt -dcv --progress missing a.kkt 2>&-", status=1) == TEXT
    shell("kkt <&-", status=1, says="(stdin): Bad file descriptor")


@pytest.mark.parametrize("options", ["", "--rm"])
def test_recursion_needs_few_descriptors(options):
    write("many/0", text(1 << 20))  # slow enough for the others to queue up behind it
    for number in range(1, 100):
        write(f"many/{number}", noise(20_000))
    shell(f"ulimit -n 64; kkt -T4 -r {options} many")
    assert len(list(Path("many").glob("*.kkt"))) == 100


@pytest.mark.parametrize("regrows", [0, 1000])
def test_an_input_that_shrinks_is_reported_and_what_was_read_is_kept(inject, regrows):
    rotating = inject(f"""
        from kkt_compress.streams.jobs import Encoder
        feed = Encoder.feed
        Encoder.feed = lambda *given: (feed(*given), os.truncate("a", {regrows}))
    """)
    kkt("--model=store", write("a", noise(200_000)), env=rotating, status=1, says="a: shrank")
    assert noise(200_000).startswith(decompress(read("a.kkt")))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_file_that_claims_another_size_has_not_shrunk():
    assert decompress(kkt("-c", "--model=store", "/proc/version")) == read("/proc/version")
