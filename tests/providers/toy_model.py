"""A model of a few thousand random weights: it says nothing sensible, but converts and loads for real."""

import json
import string
from pathlib import Path

import numpy as np

WIDTH, HEADS, INNER = 64, 2, 96
TEMPLATE = "{% for message in messages %}{{ message['role'] }}: {{ message['content'] }}\n{% endfor %}"
TOKENS = ["<s>", "</s>", "Ġ", "Ċ", "ab", *string.ascii_letters, *string.digits, *string.punctuation]


def toy_weights() -> dict[str, np.ndarray]:
    shapes = {
        "embed_tokens": (len(TOKENS), WIDTH),
        "norm": (WIDTH,),
        "layers.0.input_layernorm": (WIDTH,),
        "layers.0.post_attention_layernorm": (WIDTH,),
        **{f"layers.0.self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qkvo"},
        "layers.0.mlp.gate_proj": (INNER, WIDTH),
        "layers.0.mlp.up_proj": (INNER, WIDTH),
        "layers.0.mlp.down_proj": (WIDTH, INNER),
    }
    random = np.random.default_rng(0)
    # Eighths of small numbers, which every stored type holds exactly.
    weights = {name: random.integers(-8, 9, shape).astype(np.float32) / 8 for name, shape in shapes.items()}
    weights["embed_tokens"][:2] = 0  # So that it never chooses to stop.
    return {f"model.{name}.weight": values for name, values in weights.items()}


def write_toy_model(
    folder: Path, *, stored: str = "BF16", template: str = TEMPLATE, **changes: object
) -> Path:
    config = {
        "model_type": "llama",
        "vocab_size": len(TOKENS),
        "hidden_size": WIDTH,
        "intermediate_size": INNER,
        "num_attention_heads": HEADS,
        "num_hidden_layers": 1,
        "max_position_embeddings": 8192,
        "rms_norm_eps": 1e-5,
        "bos_token_id": 0,
        "eos_token_id": 1,
        **changes,
    }
    tokenizer = {
        "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
        "added_tokens": [{"id": number, "content": TOKENS[number], "special": True} for number in (0, 1)],
        "model": {"vocab": {text: number for number, text in enumerate(TOKENS)}, "merges": [["a", "b"]]},
    }
    folder.mkdir(parents=True)
    documents = {"config": config, "tokenizer": tokenizer, "tokenizer_config": {"chat_template": template}}
    for name, document in documents.items():
        (folder / f"{name}.json").write_text(json.dumps(document))

    index, data = {}, b""
    for name, values in toy_weights().items():
        forms = {"F32": values, "F16": values.astype("<f2"), "BF16": values.view("<u2")[..., 1::2]}
        start, data = len(data), data + forms[stored].tobytes()
        index[name] = {"dtype": stored, "shape": values.shape, "data_offsets": [start, len(data)]}
    header = json.dumps(index).encode()
    (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + data)
    return folder
