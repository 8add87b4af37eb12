"""Training on a Dask cluster: each worker trains a shard, and merges a share of the rows."""

from w2vrs.cluster.driver import cluster_text

__all__ = ["cluster_text"]
