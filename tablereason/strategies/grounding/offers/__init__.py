"""What code offers a model too small to write queries: likely readings of an English question.

An offer is a Proposal with a Fit, which says how much of the question it accounts for.
"""
