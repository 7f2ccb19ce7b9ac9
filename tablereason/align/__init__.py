"""Training data and recipes that adapt a model to tables. It needs the `train` extra.

The entry points are `data.build.build_data`, `training.train` and `merging.merge`.
"""
