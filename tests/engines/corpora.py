from embsim.corpus.table import Corpus
from embsim.corpus.tokenised import tokenised
from embsim.engines.choice import start_engine
from embsim.io.stores.listing import list_files
from embsim.io.stores.locations import Location
from embsim.settings import EngineSettings
from tests.samples import SMALL, settings_of


def opened(engine, path, partitions=None, **chosen):
    settings = settings_of({**SMALL, **chosen})
    corpus = Corpus.of_files("corpus", start_engine(EngineSettings(engine)), list_files(Location.of(path)), settings)
    return tokenised(corpus, settings, partitions)
