"""export_onnx.py CASE: adds model.onnx to a case that came from PyTorch, for onnxruntime to run.

The "source" in case.json must name the model on huggingface.co: one of timm's image models, or a
text encoder that takes token ids and a mask. Needs torch, onnx, and timm or transformers.
"""

import json
import re
import sys
from pathlib import Path

import torch
from harness import find_cases


class Encoder(torch.nn.Module):
    def __init__(self, repository: str) -> None:
        import transformers

        super().__init__()
        self.inner = transformers.AutoModel.from_pretrained(repository)

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.inner(tokens, attention_mask=mask)[0]


def load(repository: str) -> torch.nn.Module:
    if not repository.startswith("timm/"):
        return Encoder(repository)
    import timm

    return timm.create_model(f"hf-hub:{repository}", pretrained=True)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    (case,) = find_cases([Path(sys.argv[1])])
    source = json.loads((case.folder / "case.json").read_text())["source"]
    if not (named := re.search(r"huggingface\.co/([\w.-]+/[\w.-]+)", source)):
        sys.exit(f"{case.folder}/case.json names no model on huggingface.co")
    inputs = tuple(map(torch.from_numpy, case.inputs))
    torch.onnx.export(load(named[1]).eval(), inputs, case.folder / "model.onnx", dynamo=False)


if __name__ == "__main__":
    main()
