import pytest
from hypothesis import settings

from corpora import topic_sentences

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def sentences():
    return topic_sentences(sentences=1500)
