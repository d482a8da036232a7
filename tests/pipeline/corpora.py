from embsim.engines.choice import start_engine
from embsim.io.records.schema import infer_schema
from embsim.io.stores.listing import list_files
from embsim.io.stores.locations import Location
from embsim.options import EngineOptions, Settings
from embsim.pipeline.corpus import open_corpus
from embsim.pipeline.reading import read_files
from tests.samples import SMALL


def opened(engine, path, partitions=None, **chosen):
    settings = Settings.of({**SMALL, **chosen})
    reading = infer_schema("corpus", files := list_files(Location.of(path)), settings)
    return open_corpus(
        "corpus", read_files(start_engine(EngineOptions(engine)), files, reading), settings, reading, partitions
    )
