from corpus_tools.api.corpus import Corpus as Corpus
from corpus_tools.api.release import Release as Release
