"""Memory is bounded, predicted and limited."""

import json
import resource

import pytest
from shell_tools import TEXT, blocks_of, kkt, names, noise, peak_memory, read, text, write

from kkt_compress import compress
from kkt_compress.cli.summary import process_memory
from kkt_compress.container.header import encode_header
from kkt_compress.models.base import MAX_BLOCK_SIZE

MIB = 1 << 20


def test_a_long_stream_passes_through_pipes_in_flat_memory():
    script = "head -c {} /dev/zero | kkt -T2 --model=store --block-size=4M | kkt -T2 -d | wc -c > count"
    small = peak_memory(script.format(64 * MIB))
    large = peak_memory(script.format(320 * MIB))
    assert int(read("count")) == 320 * MIB
    assert large < small + 48 * MIB  # the most that may queue up


@pytest.mark.parametrize(
    ("options", "size"), [("--model=store", 1000), ("--model=store", 20 * MIB), ("-6", 1000), ("-6", 3 * MIB)]
)
def test_the_listing_predicts_memory_and_gives_the_least_limit_that_works(options, size):
    kkt(options, write("a", text(size) if options == "-6" else noise(size)))
    predicted = json.loads(kkt("-l", "--json", "a.kkt"))[0]["memory"]
    kkt("-t", "-M", str(predicted), "a.kkt")
    kkt("-t", "-M", str(predicted - 1), "a.kkt", status=1, says="needs more memory")
    assert predicted == pytest.approx(peak_memory("kkt --test -T1 a.kkt"), rel=0.2)  # the larger parser


def test_the_predicted_limit_holds_over_many_blocks_and_with_a_progress_bar():
    write("a.kkt", compress(text(1 << 16)) * 20)
    predicted = json.loads(kkt("-l", "--json", "a.kkt"))[0]["memory"]
    kkt("-t", "a.kkt")  # the limit does not cover the compiler
    assert peak_memory(f"kkt -t -T4 -M {predicted} --progress a.kkt 2> /dev/null") <= predicted


def test_a_limit_cuts_threads_first_and_does_not_change_the_archive():
    write("a", noise(MIB) * 96)
    options = "--model=store --block-size=16M -T8"
    kkt(*options.split(), "a", "-o", "free")
    assert peak_memory(f"kkt {options} -M 60M a") <= 60 * MIB
    assert peak_memory("kkt -t -T8 -M 60M a.kkt") <= 60 * MIB
    assert read("a.kkt") == read("free")


def test_a_limit_that_is_too_low_is_reported_with_the_need():
    kkt("-M", "1M", write("a"), status=1, says="MiB, with a limit of 1.0 MiB")
    assert names() == ["a"]


def test_a_small_file_is_told_its_own_need_and_not_a_whole_blocks():
    options = ("--model=store", "--block-size=1G", "-M1M")
    kkt(*options, write("a"), status=1, says="needs more memory: 19.0 MiB")


def test_a_cgroups_limit_is_honoured(inject, tmp_path):
    write("cgroup/member", b"0::/\n"), write("cgroup/memory.max", str(50 * MIB).encode())
    confined = inject(f"""
        from kkt_compress.streams import resources
        resources.CGROUP_ROOT, resources.CGROUP_MEMBERSHIP = "{tmp_path}/cgroup", "{tmp_path}/cgroup/member"
    """)
    options = ("--model=store", "--block-size=64M")
    kkt(*options, input=bytes(64 * MIB), env=confined, status=1, says="limit of 50.0 MiB")


def test_extreme_fields_with_valid_checksums_allocate_nothing():
    archive = compress(TEXT, model="mix")
    (block,) = blocks_of(archive)
    payload = archive[block.header_size :]
    files = [
        write(f"{size}.kkt", encode_header(block.header._replace(size=size), payload) + payload)
        for size in (MAX_BLOCK_SIZE, MAX_BLOCK_SIZE + 1, (1 << 64) - 1)
    ]
    kkt(
        "-t",
        *files,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (200 * MIB, 200 * MIB)),
        status=1,
        says=["needs more memory", "corrupt", "corrupt"],
    )


def test_the_limit_covers_the_names_of_many_files():
    for number in range(5000):
        write(f"many/{number:0200}", b"")
    limit = process_memory(["store"]) + 4 * MIB
    assert peak_memory(f"kkt --model=store -rc -M {limit} many > out") <= limit
