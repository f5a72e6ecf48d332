"""Tests of sources behind URLs, and the servers that they run on loopback."""
