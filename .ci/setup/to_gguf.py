"""Downloads a Llama-style model and writes it as GGUF, without the PyTorch that llama.cpp's converter needs."""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 - teaches numpy the bfloat16 of the weights
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

name, target = sys.argv[1:]
source = Path(snapshot_download(name, local_dir=f"{target}.source", allow_patterns=["*.json", "model.safetensors"]))
config, tokenizer, chat = (json.loads((source / f"{it}.json").read_text()) for it in ("config", "tokenizer", "tokenizer_config"))
writer = gguf.GGUFWriter(f"{target}.part", "llama")
for field, key in {
    "block_count": "num_hidden_layers",
    "head_count": "num_attention_heads",
    "head_count_kv": "num_key_value_heads",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "rope_freq_base": "rope_theta",
    "layer_norm_rms_eps": "rms_norm_eps",
    "bos_token_id": "bos_token_id",
    "eos_token_id": "eos_token_id",
}.items():
    getattr(writer, f"add_{field}")(config[key])

ids = tokenizer["model"]["vocab"]
tokens = sorted(ids, key=ids.get)
control = {token["content"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if it in control else gguf.TokenType.NORMAL for it in tokens])
writer.add_token_merges([it if isinstance(it, str) else " ".join(it) for it in tokenizer["model"]["merges"]])
writer.add_add_bos_token(False)
writer.add_chat_template(chat["chat_template"])

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
for key, weights in load_file(source / "model.safetensors").items():
    # llama.cpp rotates neighbouring pairs, where the original pairs the two halves of a head.
    if heads := rotated.get(key.split(".")[-2]):
        weights = weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
    writer.add_tensor(names.get_name(key, (".weight",)), weights.astype("float16" if weights.ndim > 1 else "float32"))
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
Path(f"{target}.part").rename(target)
