"""Write reference.npz, and the package's known.npz, from the reference implementation.

Needs torch and transformers. Run as `python -m tests.data.semantic.make_reference`.
"""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor

from lookalike.descriptors import known
from lookalike.descriptors.semantic.checkpoint import REPOSITORY, REVISION
from lookalike.descriptors.semantic.preparation import KNOWN_VECTORS
from tests.data.semantic import samples


def unit(output):
    return torch.nn.functional.normalize(output.pooler_output).numpy()


@torch.no_grad()
def main():
    model = AutoModel.from_pretrained(REPOSITORY, revision=REVISION)
    processor = AutoProcessor.from_pretrained(REPOSITORY, revision=REVISION)
    pictures = [Image.fromarray(known.pixels()), *samples.photos()]
    texts = [text.lower() for text in (known.TEXT, *samples.TEXTS)]  # as the model was trained
    ids = processor.tokenizer(
        texts, padding="max_length", max_length=64, truncation=True, return_tensors="pt"
    ).input_ids
    vision = unit(model.vision_model(**processor.image_processor(pictures, return_tensors="pt")))
    text = unit(model.text_model(ids))
    np.savez(KNOWN_VECTORS, vision=vision[0], text=text[0])
    reference = Path(__file__).with_name("reference.npz")
    np.savez_compressed(reference, photos=vision[1:], texts=text[1:], ids=ids[1:].numpy())


if __name__ == "__main__":
    main()
