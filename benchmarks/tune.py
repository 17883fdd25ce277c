"""Tune the encoder's libraries on the files in FOLDER, such as the `train` that collect.py makes.

The encoder's own analysis sorts the files' bytes into families. The lines of those families are rewritten,
and the others are kept. The same files and options always give the same lines.
"""

from pathlib import Path

import click
import search_bytes
import search_tokens

from kkt_compress.encoder import levels, library, planner
from kkt_compress.encoder.analysis.layouts import SavedAs
from kkt_compress.encoder.analysis.segments import length_of
from kkt_compress.encoder.analysis.survey import Surveyor
from kkt_compress.encoder.tokens import library as token_library
from kkt_compress.models.mix import presets
from kkt_compress.models.mix.recipe import Modelled
from kkt_compress.models.mix.state import MAX_CONTEXTS

MIN_SHARE = 8  # a layout gives a sample if it has one of a file's bytes in this many


def collect(paths, limit):
    """Layouts, each with bytes from the middle of a file's share of it."""
    samples = []
    for path in paths:
        data = path.read_bytes()
        for layout, ranges in planner.layouts_of(Surveyor(data), levels.LEVELS[levels.DEFAULT])[1].items():
            length, is_plain = length_of(ranges), layout.saved_as == SavedAs.PLAIN
            if layout.family in search_bytes.MENUS and is_plain and length * MIN_SHARE > len(data):
                parts = [part for where in ranges for part in planner.cut(where, layout, 0)]
                whole = b"".join(
                    data[at : at + part.length] for at, part in parts if isinstance(part, Modelled)
                )
                start = max(length - limit, 0) // 96 * 48  # whole samples of any width, in any channels
                samples.append((layout, b"\0" + whole[start : start + limit // 48 * 48]))
    return samples


def grouped(samples, name_of):
    """The samples by the name of their lines, which `name_of` finds from a layout and counts of bytes."""
    groups = {}
    for layout, data in samples:
        if name := name_of(layout, [data.count(byte) for byte in range(256)]):
            groups.setdefault(name, []).append((layout, data))
    return groups


def byte_name(layout, counts):
    return library.variety_of(layout, counts) or layout.family


def token_name(layout, counts):
    is_text = layout.family in token_library.FAMILIES
    return is_text and token_library.name_of(layout, token_library.joiner_for(layout, counts))


def rewrite(source, target, family, tunings):
    """Lines past those that were tuned are kept."""
    tuned = list(map(str, tunings))
    library.lines.cache_clear()
    lines = dict(library.lines(target if target.exists() else source))
    lines[family] = tuned + lines.get(family, [])[len(tuned) :]
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text("".join(f"{name} | {line}\n" for name in lines for line in lines[name]))


@click.command(help=__doc__)
@click.option("--family", "families", multiple=True, help="Tune only this family.")
@click.option("--only", type=click.Choice(["bytes", "tokens", "presets"]), help="Presets are printed.")
@click.option("--most", default=MAX_CONTEXTS, help="Tune only recipes with up to this many contexts.")
@click.option("--limit", default=1_000_000, show_default=True, help="Bytes of each sample.")
@click.option("--into", type=click.Path(path_type=Path), help="Write here, and not in the package.")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(families, only, most, limit, into, folder):
    into = into or Path(library.PATH).parent
    found = collect(sorted(filter(Path.is_file, folder.rglob("*"))), limit)
    for family, samples in grouped(found, byte_name).items():
        if families and family not in families:
            continue
        click.echo(f"{family}: {[len(data) for _, data in samples]}", err=True)
        if only == "presets":
            sizes = [(size, size // 3) for size in (3, 6, 9, presets.MAX_SIZE)]
            search = search_bytes.Search(family, samples, spell_code=False)
            *_, tuning = search.tiers(sizes, [levels.LEVELS[9]] * len(sizes), nested=True)
            click.echo(f"{family} | {tuning}")
        if only in (None, "bytes"):
            search = search_bytes.Search(family, samples, spell_code=True)
            tiers = search_bytes.CODE_TIERS if family == "code" else search_bytes.BYTE_TIERS
            tiers = tiers if search.is_bytes else search_bytes.SAMPLE_TIERS
            sizes = [size for size in tiers if size[0] <= most]
            tunings = search.tiers(sizes, search_bytes.TIER_LEVELS[: len(sizes)], nested=False)
            rewrite(library.PATH, into / "library.txt", family, tunings)
    for family, samples in grouped(found, token_name).items():
        if only in (None, "tokens") and (family in families or not families):
            tunings = search_tokens.Search(samples).lines(most)
            rewrite(token_library.PATH, into / "tokens/library.txt", family, tunings)


if __name__ == "__main__":
    main()
