"""The query of query_duckdb.py, with Polars. Usage: python3 query_polars.py mnt/Events.arrow"""

import sys

import polars as pl

query = (
    pl.scan_ipc(sys.argv[1])
    .filter(pl.col("Muon_pt").list.max() > 25)
    .group_by("nMuon")
    .agg(pl.len(), pl.col("MET_pt").cast(pl.Float64).mean())
    .sort("nMuon")
)
for muons, events, met in query.collect().rows():
    print(muons, events, f"{met:.4f}")
