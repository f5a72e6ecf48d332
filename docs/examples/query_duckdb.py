"""SQL over an ntuple, with DuckDB and no extension. Usage: python3 query_duckdb.py mnt/Events.arrow"""

import sys

import duckdb
import pyarrow.dataset

db = duckdb.connect(config={"autoinstall_known_extensions": False})
db.register("events", pyarrow.dataset.dataset(sys.argv[1], format="arrow"))
query = """
    SELECT nMuon, count(*), avg(MET_pt) FROM events
    WHERE list_max(Muon_pt) > 25
    GROUP BY nMuon ORDER BY nMuon
"""
for muons, events, met in db.sql(query).fetchall():
    print(muons, events, f"{met:.4f}")
