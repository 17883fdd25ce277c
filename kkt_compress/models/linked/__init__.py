"""The models whose blocks refer to bytes outside them. `docs/format-linked.md` has the format.

`long` copies from earlier blocks, `patch` copies from a base and primes the mixer with parts of it, and
`dictionary` only primes. A base or a dictionary is a `reference`. They share the list of `copies`, the
`primed` mixer, and the `nested` streams that hand what is left to an ordinary model.
"""
