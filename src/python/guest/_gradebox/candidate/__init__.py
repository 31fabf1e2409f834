"""Runs code that a model wrote, apart from whatever judges it.

`solution` runs in the candidate's sandbox, and `tests` (or the public module `gradebox`) in another. Each holds
one end of a `link`, over which values cross as `plain` data and all other `objects` as `handles`.
"""
