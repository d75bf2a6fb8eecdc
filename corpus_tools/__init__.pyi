from annotation.acoustics.vad import find_speech as find_speech
from annotation.tagger import Tagger as Tagger
from annotation.transcripts.writers import convert as convert
from baselines.evaluate import EvalOptions as EvalOptions
from baselines.hmm.model import HmmOptions as HmmOptions
from baselines.lm.text import perplexity as perplexity, train_lm as train_lm
from baselines.neural.options import TrainOptions as TrainOptions
from baselines.word_errors import paired as paired, score as score
from baselines.words.model import load_word_model as load_word_model
from baselines.words.options import Testing as Testing, WordOptions as WordOptions
from baselines.words.sweep import sweep_words as sweep_words
from baselines.words.train import train_words as train_words
from corpus_tools.api.corpus import Corpus as Corpus
from corpus_tools.api.model import Model as Model
from corpus_tools.api.release import Release as Release
from corpus_tools.build.run import BuildOptions as BuildOptions
from corpus_tools.demo import run_demo as run_demo
from corpus_tools.editing.actions import Conflict as Conflict
from corpus_tools.export.transcriptions import (
    format_transcription as format_transcription,
    write_lattices as write_lattices,
)
from corpus_tools.lexicons import (
    build_lexicon as build_lexicon,
    check_lexicon_file as check_lexicon_file,
    compare_lexicons as compare_lexicons,
    convert_lexicon as convert_lexicon,
    propose_phone_map as propose_phone_map,
)
from corpus_tools.release.choose import ReleaseOptions as ReleaseOptions
from corpus_tools.review.edits import (
    Accept as Accept,
    Mark as Mark,
    Merge as Merge,
    Move as Move,
    Reject as Reject,
    Speaker as Speaker,
    Split as Split,
)
from corpus_tools.stats import format_stats as format_stats
from corpus_tools.word_sets import cut_words as cut_words, read_clips as read_clips
from g2p.lexicon.formats import Layout as Layout
from g2p.words import normalize as normalize, normalize_file as normalize_file, pronounce as pronounce
from schemas.errors import (
    CorpusError as CorpusError,
    MisfitError as MisfitError,
    ModelError as ModelError,
    UsageError as UsageError,
)
from schemas.progress import Progress as Progress
from schemas.records import Segment as Segment
from schemas.release import Utterance as Utterance
from schemas.selection import Selection as Selection
from schemas.text import text_encoding as text_encoding
