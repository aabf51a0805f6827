"""Converts a SmolLM2-style model from safetensors to an 8-bit GGUF file, one tensor at a time."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from studio.errors import StudioError

_Q8 = gguf.GGMLQuantizationType.Q8_0
_F32 = gguf.GGMLQuantizationType.F32
_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_TENSORS_PER_LAYER = 9


def convert(folder: Path, target: Path, title: str, progress: Callable[[str, int, int], None]) -> None:
    """Writes `target`, which the caller removes if this fails. `progress` may raise to stop."""
    writer = gguf.GGUFWriter(target, "llama")
    try:
        config, tokenizer, settings = (
            json.loads((folder / f"{name}.json").read_bytes())
            for name in ("config", "tokenizer", "tokenizer_config")
        )
        _refuse_other_families(folder, config, tokenizer)
        writer.add_name(title)
        _describe_network(writer, config)
        _describe_tokenizer(writer, config, tokenizer, settings)
        template = folder / "chat_template.jinja"
        writer.add_chat_template(
            template.read_text("utf-8") if template.is_file() else settings["chat_template"]
        )
        _write_tensors(writer, folder, config, progress)
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        raise StudioError(
            "model_damaged",
            f'The model in "{folder.name}" is incomplete or damaged. It needs its .safetensors files, '
            "config.json, tokenizer.json and a tokenizer_config.json with a chat template. "
            "Download it again, or choose a .gguf file.",
        ) from None
    finally:
        writer.close()


def _refuse_other_families(folder: Path, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    # Another tokenizer or position encoding would convert without complaint, and then talk nonsense.
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", ())
    if (
        config.get("model_type") != "llama"
        or config.get("rope_scaling")
        or config.get("rope_parameters", {}).get("rope_type", "default") != "default"
        or config.get("attention_bias")
        or config.get("mlp_bias")
        or config.get("quantization_config")
        or [step["type"] for step in steps] != ["Digits", "ByteLevel"]
    ):
        raise StudioError(
            "model_unsupported",
            f'The model in "{folder.name}" cannot be converted: only the SmolLM2 family can. '
            "Download its GGUF version, and choose that file.",
        )


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_rope_freq_base(config.get("rope_parameters", config).get("rope_theta", 10_000))


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any], settings: dict[str, Any]
) -> None:
    tokens = [f"[unused {number}]" for number in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], kinds[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer.get("added_tokens", ()):
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    merges = tokenizer["model"]["merges"]

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(bool(settings.get("add_bos_token")))


def _write_tensors(
    writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], progress: Callable[[str, int, int], None]
) -> None:
    layers = config["num_hidden_layers"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    tensors = {
        names[name.removesuffix(".weight")] + ".weight": tensor
        for shard in sorted(folder.glob("[!.]*.safetensors"))
        for name, tensor in SafetensorsLocal(shard).tensors.items()
    }
    if len(tensors.keys() - {"output.weight"}) != layers * _TENSORS_PER_LAYER + 2:
        raise LookupError("a shard is missing")

    # The file lists every tensor before the first one's data.
    for name, tensor in tensors.items():
        kind = _kind_for(tensor)
        size = int(np.prod(gguf.quant_shape_to_byte_shape(tensor.shape, kind)))
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    head_size = config["hidden_size"] // config["num_attention_heads"]
    for done, (name, tensor) in enumerate(tensors.items(), start=1):
        values = _read(tensor)
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            # Transformers rotates each head's two halves against each other, llama.cpp neighbouring rows.
            values = (
                values.reshape(-1, 2, head_size // 2, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
            )
        writer.write_tensor_data(gguf.quantize(values, _kind_for(tensor)))
        progress("Preparing", done, len(tensors))


def _kind_for(tensor: LocalTensor) -> gguf.GGMLQuantizationType:
    block, _ = gguf.GGML_QUANT_SIZES[_Q8]
    return _Q8 if len(tensor.shape) == 2 and tensor.shape[1] % block == 0 else _F32


def _read(tensor: LocalTensor) -> NDArray[np.float32]:
    # Read, not mapped: Windows cannot delete a file while a mapping of it lives.
    place, count = tensor.data_range, int(np.prod(tensor.shape))
    stored = np.fromfile(place.filename, _STORED_AS[tensor.dtype], count, offset=place.offset)
    if tensor.dtype == "BF16":  # The upper half of a float32, for which numpy has no type.
        stored = np.left_shift(stored, 16, dtype=np.uint32).view(np.float32)
    return stored.astype(np.float32, copy=False).reshape(tensor.shape)
