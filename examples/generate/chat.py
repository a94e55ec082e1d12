"""Generates text with a language model of the Llama family, compiled to one library.

    python chat.py "What is a compiler?"

It needs `pip install 'tosa-compile[torch]' transformers`. The library has two entry points:
`prefill` reads a block of the prompt, and `decode` reads one token and scores the next. They have
one copy of the weights, and one cache of keys and values, which stays in the arena.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer

import tosa_compile

BLOCK = 32
"""The tokens that `prefill` reads at once."""


class BlockCache:
    """What Transformers' layers call with their new keys and values, to get all so far."""

    def __init__(self, tensors: tuple[Tensor, ...], block: Tensor) -> None:
        self.tensors = list(tensors)
        self.block = block

    def update(self, keys: Tensor, values: Tensor, layer: int, **_: object) -> list[Tensor]:
        for index, new in enumerate((keys, values), start=2 * layer):
            old = self.tensors[index]
            blocks = old.unflatten(2, (-1, new.shape[2]))
            # The compiler writes only the chosen block. torch-mlir has no TOSA for index_copy.
            chosen = torch.arange(blocks.shape[2])[:, None, None] == self.block
            self.tensors[index] = torch.where(chosen, new[:, :, None], blocks).view(old.shape)
        return self.tensors[2 * layer : 2 * layer + 2]


class Step(nn.Module):
    """(a block of tokens, its number, *cache) -> (*cache, the logits after the last token)."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, tokens: Tensor, block: Tensor, *tensors: Tensor) -> list[Tensor]:
        count = tokens.shape[1]
        positions = block * count + torch.arange(count)
        is_past = torch.arange(tensors[0].shape[2]) <= positions[:, None]
        cache = BlockCache(tensors, block)
        logits = self.network(
            tokens,
            attention_mask=torch.where(is_past, 0.0, torch.finfo(torch.float32).min)[None, None],
            position_ids=positions[None],
            cache=cache,
            logits_to_keep=1,
        ).logits
        # `prefill` needs no logits, but without their layer it would have its own embedding.
        return [*cache.tensors, logits]


class Int8Table(nn.Module):
    """A linear layer or an embedding, as bytes with a scale for each row."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        scales = table.abs().amax(1, keepdim=True).clamp(min=1e-30) / 127
        self.register_buffer("rows", (table / scales).round().to(torch.int8))
        self.register_buffer("scales", scales)

    def forward(self, x: Tensor) -> Tensor:
        if x.is_floating_point():
            return nn.functional.linear(x, self.rows.float()) * self.scales[:, 0]
        look_up = nn.functional.embedding
        return look_up(x, self.rows).float() * look_up(x, self.scales)


def quantise(network: nn.Module) -> None:
    """A tied embedding stays tied."""
    tables: dict[int, Int8Table] = {}
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Linear | nn.Embedding) and getattr(layer, "bias", None) is None:
            table = tables.setdefault(id(layer.weight), Int8Table(layer.weight.detach()))
            network.set_submodule(name, table)


def compile_network(network: nn.Module, positions: int, threads: int) -> tosa_compile.Model:
    config = network.config
    count = 2 * config.num_hidden_layers
    cache = [torch.zeros(1, config.num_key_value_heads, positions, config.head_dim)] * count
    entries = {
        name: tosa_compile.Entry(
            Step(network), torch.zeros(1, tokens, dtype=torch.int64), torch.tensor([0]), *cache
        )
        for name, tokens in (("prefill", BLOCK), ("decode", 1))
    }
    return tosa_compile.compile(entries, state=f"0-{count - 1}=2-{count + 1}", threads=threads)


def generate(model: tosa_compile.Model, prompt: list[int], positions: int) -> Iterator[int]:
    """The likeliest token each time, until the cache is full."""
    *earlier, token = prompt
    # No token sees the padding after it, and `decode` writes over that in turn.
    blocks = np.array(earlier + [0] * (-len(earlier) % BLOCK), np.int64).reshape(-1, 1, BLOCK)
    for number, block in enumerate(blocks):
        model.entries["prefill"](block, [number])
    for position in range(len(earlier), positions):
        (logits,) = model.entries["decode"]([[token]], [position])
        token = int(logits.argmax())
        yield token


def generate_eagerly(network: Any, prompt: list[int], count: int) -> list[int]:
    """PyTorch's own greedy tokens."""
    tokens = torch.tensor([prompt])
    # Without a mask, the token that ends each turn of the prompt would be taken for padding.
    mask = torch.ones_like(tokens)
    tokens = network.generate(
        tokens, attention_mask=mask, do_sample=False, max_new_tokens=count, eos_token_id=[]
    )
    return tokens[0, len(prompt) :].tolist()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("prompt")
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a hub's name, or a folder")
    add("--tokens", type=int, default=64, help="the most tokens to generate")
    add("--positions", type=int, default=256, help=f"of the cache: a multiple of {BLOCK}")
    add("--threads", type=int, default=1)
    add("--int8", action="store_true", help="store the weights as bytes")
    add("--save", metavar="FILE.so", help="also write the library and its C header")
    add("--check", action="store_true", help="fail unless PyTorch gives the same tokens")
    args = parser.parse_args()
    if args.tokens < 1 or args.positions < 1 or args.positions % BLOCK:
        parser.error(f"give 1 or more --tokens, and a multiple of {BLOCK} as --positions")
    return args


def main() -> None:
    args = parse_arguments()
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    prompt = tokenizer.apply_chat_template(
        [{"role": "user", "content": args.prompt}], add_generation_prompt=True, return_dict=False
    )
    if len(prompt) > args.positions:
        sys.exit(f"the prompt has {len(prompt)} tokens; raise --positions")
    network = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32).eval()
    if args.int8:
        quantise(network)
    model = compile_network(network, args.positions, args.threads)
    if args.save:
        model.save(args.save)

    start = time.perf_counter()
    stream = islice(generate(model, prompt, args.positions), args.tokens)
    tokens = list(takewhile(lambda token: token != tokenizer.eos_token_id, stream))
    seconds = time.perf_counter() - start
    print(tokenizer.decode(tokens))
    print(f"read {len(prompt)} tokens and wrote {len(tokens)} in {seconds:.2f} s", file=sys.stderr)
    if args.check and tokens:
        if tokens != (expected := generate_eagerly(network, prompt, len(tokens))):
            sys.exit(f"PyTorch wrote other tokens: {tokenizer.decode(expected)}")
        print("PyTorch wrote the same tokens", file=sys.stderr)


if __name__ == "__main__":
    main()
