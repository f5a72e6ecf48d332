# One Check suite for each module of the core.
