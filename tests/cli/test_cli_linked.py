"""--long, --patch-from, -D and --rsyncable on the command line."""

import json

import pytest
from shell_tools import TEXT, kkt, names, noise, read, shell, write

TWICE = noise(50_000) * 2


def test_long_works_on_pipes_and_ranges():
    write("a", TWICE)
    kkt("--block-size", "16K", "--rsyncable", "--long", "a")
    assert len(read("a.kkt")) < 0.52 * len(TWICE)
    assert shell("cat a | kkt --block-size 16K --rsyncable --long=30") == read("a.kkt")
    assert shell("cat a.kkt | kkt -d --range 90000:") == TWICE[90_000:]
    memory = json.loads(kkt("-l", "--json", "a.kkt"))[0]["memory"]
    assert kkt("-dc", "--range", "90000:", "-M", str(memory), "a.kkt") == TWICE[90_000:]
    kkt("--long=5", "a", status=1, says="from 1 KiB to 64 GiB")


@pytest.mark.parametrize("option", ["--patch-from", "-D"])
def test_the_reference_is_required_and_never_harmed(option):
    write("old"), write("new", TEXT + b"more")
    kkt("--rm", option, "old", "old", "new", status=2, says="--rm does not delete")
    assert names() == ["new.kkt", "old"]
    (need,) = json.loads(kkt("-l", "--json", "new.kkt"))[0]["needs"]
    assert f"needs {need}".encode() in kkt("-l", "new.kkt")
    kkt("-d", "new.kkt", status=1, says=f"needs {need}, which {option} names")
    kkt("-d", option, "new.kkt", "new.kkt", status=1, says="not the one given")
    kkt("-d", option, "gone", "new.kkt", status=1, says="gone: No such file")
    kkt("-df", option, "old", "new.kkt", "-o", "old", status=1, says="no output replaces")
    assert (names(), read("old")) == (["new.kkt", "old"], TEXT)
    assert shell(f"kkt --recover -c {option} <(cat old) new.kkt") == TEXT + b"more"
