"""kktgrep, kktdiff and kktless, against the programs that they run, and kktcat -f on other formats."""

import bz2
import gzip
import lzma
import os
import subprocess
from pathlib import Path

import pytest
from shell_tools import TEXT, flip, names, noise, read, run, shell, stored, with_variables, write

FORMATS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}
FILES = {"a": b"one\ntwo\n-three\n", "b": b"Two\nfour", "c": b""}
ODD_NAME = "-$(touch x);`touch y` '\"|&\\\x1b\n.kkt"


def test_other_formats_are_read_by_their_contents():
    long = bytes(3 << 20)
    archives = [pack(TEXT) + bytes(4) + pack(b"") + pack(long) for pack in FORMATS.values()]
    files = [write(f"{i}", archive) for i, archive in enumerate(archives)]
    plain = [b"BZh is a word\n", b"BZh91 too\n", b"\x1f"]
    files += [write(f"plain{i}", data) for i, data in enumerate(plain)]
    assert run("kktcat", "-f", *files, "-", input=archives[0]) == (
        3 * (TEXT + long) + b"".join(plain) + TEXT + long
    )
    run("kktcat", "-f", "--output-limit=1M", *files[:3], status=1, says=["limit"] * 3)
    run("kktcat", "-f", "-M22M", files[2], status=1, says="more memory")


@pytest.mark.parametrize("suffix", FORMATS)
def test_damage_in_another_format_is_an_error(suffix):
    good = FORMATS[suffix](TEXT)
    bad = [good[:-1], good[:4], b"", flip(good, 0), flip(good, 99), good + flip(good, 0), good + b"junk"]
    files = [write(f"{i}{suffix}", data) for i, data in enumerate(bad)]
    run("kktcat", "-f", *files, status=1, says=list(map(str, files)))


def test_zstd_is_an_error():
    write("a", b"\x28\xb5\x2f\xfd one")
    assert (
        run("kktgrep", "one", "a", status=2, says="kktgrep: a: not a kkt file: it is in zstd format") == b""
    )


@pytest.mark.parametrize(
    "line",
    [
        "grep two a",
        "grep -in two a b c",
        "grep -h -1 two a c",
        "grep -c five a b",
        "grep a b -lie -three --regex four",
        "grep -LZ -m 1 -- -three a b",
        "grep --color=always --max-count 1 o a b",
        "grep -nf <(echo one) -f <(printf four) a b",
        "grep -f /dev/null a",
        "grep -q one missing a",
        "grep -s one missing a",
        "grep one . a",
        "grep -H --label=in one < a",
        "grep -h one <(cat a) - < a",
        "grep '[' a b",
        "grep one a -e",
        "diff a a",
        "diff -i a b",
        "diff -q a b",
        "diff -U 0 -L old --label new a b",
        "diff - b < a",
        "diff a missing",
    ],
)
def test_the_output_and_the_status_are_the_programs_own(line):
    def outcome(command, pack):
        for name, data in FILES.items():
            write(name, pack(data))
        result = subprocess.run(["bash", "-c", command], capture_output=True, stdin=subprocess.DEVNULL)
        return result.stdout, result.returncode, bool(result.stderr)

    assert outcome(f"kkt{line}", stored) == outcome(line, bytes)


def test_grep_does_not_search_its_own_output():
    write("a.gz", gzip.compress(b"found\n"))
    with open("hits", "wb") as hits:
        run("kktgrep", "-h", "found", "a.gz", "hits", stdout=hits, status=2, says="also the output")
    assert Path("hits").read_bytes() == b"found\n"


def test_damage_is_neither_no_match_nor_a_difference():
    write("bad.kkt", stored()[:-9]), write("a.gz", gzip.compress(b"found\n"))
    assert run("kktgrep", "found", "bad.kkt", "a.gz", status=2, says="truncated") == b"a.gz:found\n"
    assert run("kktdiff", "a.gz", "bad.kkt", status=2, says="truncated") == b""
    run("kktless", "bad.kkt", env=with_variables(PAGER="cat"), status=1, says="truncated")


@pytest.mark.parametrize("number", [2, 9])
def test_a_killed_decoder_is_not_no_match(inject, number):
    killed = inject(f"""
        import signal
        if "-dcfq" in sys.argv:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.raise_signal({number})
    """)
    run("kktgrep", "x", write("a"), env=killed, status=2, says="a: decoding ended")


def test_leaving_early_is_not_an_error():
    write("a", stored(b"found\n" * 50_000))
    assert run("kktgrep", "-m1", "found", "a") == b"found\n"
    assert run("kktless", "a", env=with_variables(PAGER="head -n 1")) == b"found\n"
    shell("kktgrep found a a | true", status=141)


def test_names_stay_names():
    write(ODD_NAME, stored(b"one\n")), write(ODD_NAME[:-4], b"two\n"), write("+G", noise(9))
    before, name = names(), os.fsencode(ODD_NAME)
    assert run("kktgrep", "-H", "one", "--", ODD_NAME) == name + b":one\n"
    assert run("kktdiff", "-u", "--", ODD_NAME, status=1).endswith(b"-one\n+two\n")
    assert run("kktless", "--", ODD_NAME, "+G", env=with_variables(PAGER="cat")) == b"one\n" + read("+G")
    assert names() == before


def test_the_pager_gets_its_options():
    echo = with_variables(PAGER="echo pager")
    assert run("kktless", "-Np", "word", "+G", write("a"), env=echo) == b"pager -Np word +G\n"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("kktgrep", "pattern is needed"),
        ("kktgrep -ir x .", "-r is not supported"),
        ("kktgrep --recur x .", "--recursive is not supported"),
        ("kktgrep -f missing a", "missing: No such file"),
        ("GREP=missing kktgrep x a", "missing: No such file"),
        ("kktdiff a", "unknown suffix"),
        ("kktdiff a a a", "one file or two"),
        ("kktdiff --to-file=a a", "not supported"),
    ],
)
def test_a_mistake_gets_one_line(line, reason):
    write("a")
    assert shell(line, status=2, says=reason) == b""
