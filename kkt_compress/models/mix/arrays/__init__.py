"""Two models for arrays of numbers.

The array model is for numbers that follow their neighbours. The tally model is for those that do not, such as
a neural network's weights: it only counts them, and is several times as fast as one context of the mixer.
"""
