"""Files from other writers, in the folder that $RNT_CORPUS names."""

import pytest

from support import checksums, corpus, manifest, mount


@pytest.mark.parametrize("source", corpus(), ids=[path.stem for path in corpus()])
def test_corpus_reads_as_in_root(source):
    with mount(source) as mnt:
        assert checksums(mnt.path) == manifest(source)
