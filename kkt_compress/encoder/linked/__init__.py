"""Encoders of the linked models, and the cuts of rsyncable output. Only their options import these."""
