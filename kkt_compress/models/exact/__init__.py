"""The textbook universal codes, each exactly as defined. docs/theory.md explains them.

A model is a `base.ExactModel`, which turns settings into parameters and allocates tables, and a module of
`kernels`, which predicts bits. `channel` joins the two to the arithmetic coder.

Every probability comes from integers and from IEEE double +, −, ×, ÷ and square root, in the order that
docs/format-exact.md gives. No value is ever subnormal, and nothing calls a maths library.
"""
