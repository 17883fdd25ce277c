import json
import random
import re
import sys

import pytest
from shell_tools import TEXT, kkt, names, read, run, stored, with_variables, write

import kkt_compress
from kkt_compress import encoder
from kkt_compress.cli.command import parse
from kkt_compress.cli.options import interpret
from kkt_compress.cli.plain import SHORT, parse_plain
from kkt_compress.cli.sizes import parse_range, parse_size
from kkt_compress.streams import resources


def parsed(line):
    return interpret(parse(line.split(), "kkt"))


def test_help_is_grouped_and_fits_two_screens():
    page = kkt("--help").decode()
    assert page == kkt("-h").decode()
    assert len(page.splitlines()) <= 60
    assert max(map(len, page.splitlines())) <= 80
    assert {"Operation:", "Files:", "Examples:"} <= set(page.splitlines())
    assert all(name in page for name in encoder.NAMES)


def test_version():
    assert kkt("-V") == f"kkt {kkt_compress.__version__}\n".encode()


def test_the_other_commands():
    write("a.kkt", stored())
    assert run("kktcat", "a.kkt") == TEXT
    assert names() == ["a.kkt"]
    run("unkkt", "a.kkt")
    assert read("a") == TEXT


def test_python_dash_m_ignores_modules_in_the_current_folder():
    for stray in ("click.py", "random.py"):
        write(stray, b"raise SystemExit('stray module')")
    assert run(sys.executable, "-m", "kkt_compress", input=TEXT) == kkt(input=TEXT)


def test_flags_of_gzip_and_xz_translate_and_the_last_level_wins():
    best = kkt_compress.compress(TEXT, level=9)
    assert kkt("-1", "-9n", input=TEXT) == kkt("--fast", "-9e", input=TEXT) == best
    assert kkt("-9", "-d", input=best) == TEXT


@pytest.mark.parametrize(
    ("line", "same"),
    [
        ("--decompress --stdout --force --recursive --quiet --keep", "-dcfrq"),
        ("--uncompress --to-stdout --verbose", "-dcv"),
        ("--output=x --suffix=.y --threads=3 --memory=64MiB", "-ox -S.y -T3 -M64m"),
        ("--memlimit 1G", "-M 1024M"),
        ("-9 -3 --fast", "-1"),
        ("-1 --best", "-9"),
        ("-0 -Mmax", "-1"),
        ("--memlimit=100%", f"-M{resources.memory()}"),
        ("-M50%", f"-M{resources.memory() // 2}"),
        ("-d --compress", ""),
        ("--test --list", "-l"),
        ("--rm -k -T0 -M0", ""),
    ],
)
def test_spellings(line, same):
    assert parsed(line) == parsed(same)


def test_the_plain_parser_agrees_with_click_or_leaves_the_line_to_it():
    rng, taken = random.Random(0), 0
    words = [
        *SHORT,
        "a",
        "-",
        "--",
        "",
        "7",
        "1M",
        "-dcf",
        "-9kvv",
        "-T2",
        "-T-1",
        "-o=x",
        "-x",
        "-:",
        "--rm",
    ]
    for _ in range(1000):
        arguments = rng.choices(words, k=rng.randrange(6))
        if (given := parse_plain(arguments)) is not None:
            assert given == parse(arguments, "kkt"), arguments
            taken += 1
    assert taken > 500


def test_digits_in_a_value_or_a_name_are_not_a_level():
    kkt("-0T16", "-M50%", "-o", "-22", "--", write("-19"))
    kkt("--suffix", "-11", "--", "-19")
    assert names() == ["-19", "-19-11", "-22"]


def test_sizes():
    assert {parse_size(size) for size in ("64M", "64MiB", "64m", "64MB", "65536k", "67108864")} == {64 << 20}
    assert parse_size("1G") == 1 << 30
    assert [*map(parse_range, ("1:2", ":4k", "1M:"))] == [(1, 2), (0, 4096), (1 << 20, None)]
    for bad in ("", "M", "-1", "1.5M", "1e3", "1i", "٣", "9" * 5000, "9999999999T"):
        with pytest.raises(ValueError, match=r"not a size|too large"):
            parse_size(bad)


def test_order_and_schedule_imply_the_exact_model():
    for option in ("--order=3", "--schedule=sqrt-log"):
        listing = kkt("-l", "--json", input=kkt(option, input=TEXT))
        assert json.loads(listing)[0]["models"] == ["kkt"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("--bogus a", "No such option"),
        ("a -o", "requires an argument"),
        ("-dc --rm --range 1:2 c.kkt", "--rm cannot be used with --range"),
        ("--rm --recover c.kkt", "--rm cannot be used with --recover"),
        ("--rm a -o /dev/null", "regular file"),
        ("--rm a -o /dev/stdout", "regular file"),
        ("-o out a b", "-o takes one input"),
        ("-o out -r .", "-o takes one input"),
        ("-c -o out a", "-c and -o"),
        ("-t -o out c.kkt", "no -o"),
        ("b a ./a", "would both write"),
        ("-d c.tkkt c.tar.kkt", "would both write c.tar"),
        ("--suffix= a", "suffix"),
        ("-S /x a", "suffix"),
        ("-d --range 1:2 c.kkt", "--range needs -c or -o"),
        ("-c --range 1:2 a", "--range needs -d"),
        ("-dc --range 2:1 c.kkt", "ends before it starts"),
        ("--quick a", "--quick needs -t"),
        ("--json a", "--json needs -l"),
        ("-T -1 a", "negative"),
        ("--flush-timeout -1", "out of range"),
        ("--flush-timeout 5 -o out", "written in place"),
        ("--compile a", "takes no files"),
        ("-M lots a", "not a size"),
        ("-M0% a", "1% to 100%"),
        ("-M101% a", "1% to 100%"),
        ("-19 a", "no level 19"),
        ("a --rm -k22v", "no level 22"),
        ("-T16 -10 a", "no level 10"),
        ("--output-dir= a", "needs a name"),
        ("--output-dir d -c a", "-c or -o"),
        ("--output-dir d -t c.kkt", "no --output-dir"),
        ("--output-dir d", "named files"),
        ("--block-size 1023 a b", "1 KiB to 1 GiB"),
        ("--block-size 2G a", "1 KiB to 1 GiB"),
        ("--model zip a", "--model"),
        ("--order 29 a", "order"),
        ("--model store --depth 3 a", "takes no depth"),
    ],
)
def test_a_usage_error_has_status_1_and_does_nothing(line, reason):
    for name in ("a", "b", "c.kkt", "c.tkkt", "c.tar.kkt"):
        write(name, stored())
    before = names()
    assert kkt(*line.split(), status=1, says=reason) == b""
    assert names() == before


def test_shell_completion():
    assert b"complete" in kkt(env=with_variables(_KKT_COMPLETE="zsh_source")).lower()
    asking = with_variables(_KKT_COMPLETE="bash_complete", COMP_WORDS="kkt --model st", COMP_CWORD="2")
    assert kkt(env=asking) == b"plain,store\n"


def imported_by(*arguments):
    report = with_variables(PYTHONPROFILEIMPORTTIME="1")
    log = run("bash", "-c", 'kkt "$@" 2>&1 >/dev/null', "-", *arguments, env=report).decode()
    return set(re.findall(r"\| +(\S+)$", log, re.MULTILINE))


def test_only_what_is_needed_is_imported():
    kkt(write("a"))
    kkt("-t", "a.kkt")
    for line in ("--help", "-V", "-lv a.kkt", "-t --quick a.kkt"):
        assert "kkt_compress.native.runtime.image" not in imported_by(*line.split())
    for line in ("-c a", "-c0 -M50% a", "-dc -T1 a.kkt"):
        modules = imported_by(*line.split())
        assert "kkt_compress.native.runtime.image" in modules
        assert not modules & {"click", "inspect", "llvmlite"}
        assert not modules & {"numba", "numpy", "tqdm", "logging", "concurrent.futures", "subprocess"}
