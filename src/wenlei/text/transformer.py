"""Loading and running a pretrained encoder. This is the only module that imports PyTorch and transformers."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download

from wenlei import parallel, progress
from wenlei.arrays import Array, Floats, Ints
from wenlei.errors import OptionError

_LONGEST_WINDOW = 512
#: Tokens in one pass. On a CPU, more no longer stay in the cache.
_CPU_TOKENS, _GPU_TOKENS = 768, 16_384

_opening = threading.Lock()


class Frame(NamedTuple):
    """A prompt's tokens on each side of the text."""

    before: list[int]
    after: list[int]
    gaps: list[Array]  # where each run of masks lies, counted from the end if it follows the text


class Transformer:
    def __init__(self, model: str, revision: str, tokenizer: Any, network: Any) -> None:
        self.model, self.revision = model, revision
        self._tokenizer, self._network = tokenizer, network
        self._tokenizing = threading.Lock()  # each call sets options on the tokenizer that the threads share

    @property
    def fills_masks(self) -> bool:
        """Whether it was last trained to guess masked words, rather than, say, to embed sentences."""
        trained_as = self._network.config.architectures or ()
        return any(name.endswith(("ForMaskedLM", "ForPreTraining")) for name in trained_as)

    def frame(self, prompt: str) -> Frame:
        tokenizer = self._tokenizer
        marked = prompt.replace("[MASK]", tokenizer.mask_token).replace("{text}", tokenizer.pad_token)
        with self._tokenizing:
            tokens = tokenizer(marked)["input_ids"]
        slot = tokens.index(tokenizer.pad_token_id)
        masks = np.flatnonzero(np.equal(tokens, tokenizer.mask_token_id))
        runs = np.split(masks, np.flatnonzero(np.diff(masks) > 1) + 1) if len(masks) else []
        return Frame(tokens[:slot], tokens[slot + 1 :], [run - len(tokens) * (run > slot) for run in runs])

    def _tokens(self, texts: list[str]) -> list[list[int]]:
        with self._tokenizing:
            options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
            return list(self._tokenizer(texts, **options)["input_ids"]) if texts else []

    def states(self, texts: list[str], prompt: str) -> tuple[Floats, Ints]:
        """The last layer's states, shape (texts, 1 + gaps, hidden size), and how many tokens it knows in each text.

        A long text is the mean of equal windows. Only windows of one length share a pass, so no work goes on padding.
        """
        frame, config = self.frame(prompt), self._network.config
        framing = len(frame.before) + len(frame.after)
        room = min(_LONGEST_WINDOW, config.max_position_embeddings - 2) - framing  # RoBERTa skips two positions
        if room < 1:
            raise OptionError(f"The prompt fills all that {self.model} can read at once. Shorten terms.prompt.")
        lengths, unknown = np.zeros(len(texts), np.int32), self._tokenizer.unk_token_id
        by_length: dict[int, list[tuple[int, float, Array]]] = defaultdict(list)
        for row, tokens in enumerate(self._tokens(texts)):
            lengths[row] = len(tokens) - tokens.count(unknown)
            for window in np.array_split(tokens, -(-len(tokens) // room)) if lengths[row] else ():
                by_length[len(window)].append((row, len(window) / len(tokens), window))

        at_once = _CPU_TOKENS if self._network.device.type == "cpu" else _GPU_TOKENS
        passes = [
            windows[span]
            for length, windows in by_length.items()
            for span in parallel.spans(len(windows), at_once // (length + framing))
        ]
        pooled = parallel.each(lambda windows: self._pooled([window for *_, window in windows], frame), passes)
        states = np.zeros((len(texts), 1 + len(frame.gaps), config.hidden_size), np.float32)
        for windows, blocks in zip(passes, pooled, strict=True):
            for (row, share, _), block in zip(windows, blocks, strict=True):
                states[row] += share * block
        return states, lengths

    def _pooled(self, windows: list[Array], frame: Frame) -> Floats:
        tokens = torch.tensor([[*frame.before, *window.tolist(), *frame.after] for window in windows])
        with torch.inference_mode(), _one_thread():
            hidden = self._network(input_ids=tokens.to(self._network.device))[0].float().cpu().numpy()
        text = len(frame.before) + np.arange(len(windows[0]))
        return np.stack([hidden[:, places].mean(axis=1) for places in (text, *frame.gaps)], axis=1)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Our threads take a pass each. That scales better than PyTorch's sharing one, and keeps the sums' order fixed."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def _hushed() -> Iterator[None]:
    """Without transformers' progress bars, and its table of the weights that only pretraining needed."""
    logging: Any = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def _arithmetic() -> tuple[torch.device, torch.dtype]:
    """Where a CPU has bfloat16 instructions they are several times as fast as 32 bits; elsewhere, far slower."""
    if gpu := torch.accelerator.current_accelerator(check_available=True):
        return gpu, torch.float32
    return torch.device("cpu"), torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def open_transformer(model: str, revision: str) -> Transformer:
    """An encoder from a folder, or else from the hub's cache, or else from the hub."""
    with _opening, progress.task("Loading the encoder"):
        try:
            if Path(model).is_absolute() or model.startswith(".") or Path(model).is_dir():
                folder = Path(model).resolve()
                changed = max(file.stat().st_mtime_ns for file in [folder / "config.json", *folder.iterdir()])
                return _loaded(str(folder), "", True, changed)
            with suppress(OSError, ValueError):  # asking a hub that is out of reach takes minutes
                return _loaded(model, _commit(model, revision, True), True)
            return _loaded(model, _commit(model, revision, False), False)
        except Exception as error:  # each of the libraries underneath has errors of its own
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise OptionError(
                f'Cannot load the encoder "{model}": {cause}. Check the name. If huggingface.co is out of reach, set '
                "HF_ENDPOINT to a mirror, or copy the encoder's files to a folder and name it: to train, with "
                "--set terms.model=FOLDER; for a saved model, in the variable WENLEI_ENCODER."
            ) from error


def _commit(model: str, revision: str, local: bool) -> str:
    return Path(hf_hub_download(model, "config.json", revision=revision, local_files_only=local)).parent.name


@lru_cache(maxsize=2)
def _loaded(model: str, revision: str, local: bool, changed: int = 0) -> Transformer:
    """`changed` only keeps the cache from answering for a folder that has been written to since."""
    device, dtype = _arithmetic()
    options = {"revision": revision or None, "local_files_only": local, "trust_remote_code": False}
    with _hushed():
        config = transformers.AutoConfig.from_pretrained(model, **options)
        masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        if not masked or config.is_encoder_decoder or hasattr(config, "quantization_config"):
            raise ValueError(f"it is a {config.model_type} model, not an unquantised encoder of BERT's kind")
        tokenizer = transformers.AutoTokenizer.from_pretrained(model, **options)
        # Naming the attention keeps a configuration from naming a kernel to download in its place.
        network, report = transformers.AutoModel.from_pretrained(
            model, dtype=dtype, attn_implementation="eager", weights_only=True, output_loading_info=True, **options
        )
    if missing := [name for name in report["missing_keys"] if not name.startswith("pooler.")]:
        raise ValueError(f"it lacks {len(missing)} of its weights, such as {min(missing)}")
    if not config.vocab_size / 2 < len(tokenizer) <= config.vocab_size or not tokenizer.mask_token:
        raise ValueError("its tokenizer's files are missing, or belong to another encoder")
    return Transformer(model, revision, tokenizer, network.to(device).eval())
