"""Build FOLDER/train and FOLDER/unseen from pinned packages, and check every file against corpora.sha256.

Needs Debian 12's apt-get, dpkg and flac, and npm. Nothing is ever tuned on the unseen files.
"""

import hashlib
import tempfile
from pathlib import Path

import click
import corpora
import packages

SUMS = Path(__file__).with_name("corpora.sha256")


def build():
    """The contents of every file, by its path in the folder."""
    with tempfile.TemporaryDirectory() as scratch:
        unpacked = packages.fetch(Path(scratch))
        packages.use_pinned_pillow(Path(scratch))
        sets = {"train": corpora.training(unpacked), "unseen": corpora.unseen(unpacked)}
    return {
        f"{corpus}/{kind}/{name}": data
        for corpus, kinds in sets.items()
        for kind, files in kinds.items()
        for name, data in files.items()
    }


def verify(sums):
    recorded = {path: digest for digest, path in map(str.split, SUMS.read_text().splitlines())}
    if different := sorted({path for path, _ in sums.items() ^ recorded.items()}):
        raise packages.CorpusError(f"not as recorded in {SUMS.name}: {', '.join(different)}")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--record", is_flag=True, help="Rewrite the sums, after a deliberate change to the files.")
def main(folder, record):
    try:
        files = build()
        sums = {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}
        if record:
            SUMS.write_text("".join(f"{sums[path]}  {path}\n" for path in sorted(sums)))
        else:
            verify(sums)
    except packages.CorpusError as error:
        raise click.ClickException(str(error)) from None
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    click.echo(f"{len(files)} files, {sum(map(len, files.values())):,} bytes, in {folder}")


if __name__ == "__main__":
    main()
