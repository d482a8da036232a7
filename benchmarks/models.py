"""The token tables of three public models, downloaded by name. The two MiniLMs should be nearest."""

import os

import embsim
from benchmarks.harness import scratch_folder

_MODELS = ("sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-MiniLM-L12-v2", "distilbert/distilgpt2")
_FILES = ("config.json", "model.safetensors", "tokenizer.json")


def main() -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    with scratch_folder() as folder:
        for model in _MODELS:
            for file in _FILES:
                hf_hub_download(model, file, local_dir=folder / model)
        for pair in embsim.compare(*(folder / model for model in _MODELS)).pairs:
            print(f"{pair.a} and {pair.b}: heldout {pair.heldout:.2f} on {pair.shared:,} words")


if __name__ == "__main__":
    main()
