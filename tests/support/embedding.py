"""Embedding models for tests."""

from bot.history.similar.embedding import shared_embedder
from bot.settings.config import Config, SimilarSettings
from tests.support.needs import need, skip_if_quick

# A model that is not there. The search then goes by words and facts, and torch is never imported.
NO_MODEL = "/no/such/model"
NO_MODEL_TOML = f'[similar]\nmodel = "{NO_MODEL}"\n'


def embedder_for(model):
    return shared_embedder(str(model))


def history_with(engine, model=NO_MODEL):
    from bot.history.history import History  # brings SciPy, which a test of the web process must not see

    return History(engine, config_with(model))


def config_with(model, **tables):
    return Config(similar=SimilarSettings(model=str(model)), **tables)


def real_model():
    """The default model's name. It is loaded once in each process."""
    name = SimilarSettings().model
    need(embedder_for(name).is_available(), f"needs the model {name}, in the cache or from the hub")
    return name


def save_tiny_model(folder, dimensions=16):
    """A second real sentence-transformers model, with random weights and vectors of another size."""
    skip_if_quick()
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizer

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "kernel", "slower", "crash"]
    shape = {
        "hidden_size": dimensions,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "intermediate_size": 8,
    }
    BertModel(BertConfig(vocab_size=len(tokens), **shape)).save_pretrained(folder / "bert")
    BertTokenizer(vocab={token: place for place, token in enumerate(tokens)}).save_pretrained(folder / "bert")
    SentenceTransformer(str(folder / "bert"), device="cpu").save(str(folder / "model"))
    return folder / "model"
