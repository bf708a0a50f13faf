"""The peer of `ShapeClassifier`: frozen DINOv2-small at 224 pixels, and kernel ridge regression.

Runs in an environment of its own, which keeps PyTorch out of the project's. It reads a JSON file
of `train` and `test` paths and `labels`, and prints its seconds and its predictions.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from sklearn.kernel_ridge import KernelRidge
from transformers import AutoModel

_MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
_DEVIATION = torch.tensor([0.229, 0.224, 0.225])[:, None, None]
_BATCH = 8


def pixels(path: str) -> torch.Tensor:
    image = ImageOps.pad(Image.open(path).convert("L"), (224, 224), Image.Resampling.BILINEAR)
    return (torch.from_numpy(np.array(image)) / 255 - _MEAN) / _DEVIATION


@torch.inference_mode()
def embed(network: torch.nn.Module, paths: list[str]) -> np.ndarray:
    batches = (paths[start : start + _BATCH] for start in range(0, len(paths), _BATCH))
    outputs = [network(torch.stack([*map(pixels, batch)])).pooler_output for batch in batches]
    return torch.nn.functional.normalize(torch.cat(outputs)).numpy()


def main(train: list[str], test: list[str], labels: list[str]) -> None:
    network = AutoModel.from_pretrained("facebook/dinov2-small").eval()
    embed(network, train[:_BATCH])
    start = time.perf_counter()
    classes = np.unique(labels)
    ridge = KernelRidge(alpha=0.01, kernel="rbf", gamma=1)
    ridge.fit(embed(network, train), np.array(labels)[:, None] == classes)
    fitted = time.perf_counter()
    predicted = classes[ridge.predict(embed(network, test)).argmax(axis=1)]
    end = time.perf_counter()
    seconds = {"seconds": end - start, "labelling": end - fitted}
    print(json.dumps(seconds | {"predicted": predicted.tolist()}))


if __name__ == "__main__":
    main(**json.loads(Path(sys.argv[1]).read_bytes()))
