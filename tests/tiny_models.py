"""Real architectures with a few random weights, saved as model folders."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

TEXT = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "max_position_embeddings": 4096,
    "initializer_range": 0.2,
}
VISION = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "image_size": 64,
    "patch_size": 16,
}


def _tokenizer(controls=(), **named):
    """One token for each byte."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({symbol: n for n, symbol in enumerate(alphabet)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(["<end>", "<pad>", *controls])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core,
        bos_token="<start>",
        eos_token="<end>",
        pad_token="<pad>",
        extra_special_tokens=named,
    )


def _template(image, opening, end):
    return (
        "{% for message in messages %}{{ message.role }}"
        + opening
        + "{% for part in message.content %}"
        "{{ part.text if part.type == 'text' else '"
        + image
        + "' }}{% endfor %}"
        + end
        + "{% endfor %}"
        "{% if add_generation_prompt %}assistant" + opening.rstrip(" ") + "{% endif %}"
    )


def _text(tokenizer, **more):
    ids = {f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("eos", "pad")}
    return {**TEXT, "vocab_size": len(tokenizer), "bos_token_id": None, **ids, **more}


def idefics3():
    processor = transformers.Idefics3Processor(
        transformers.Idefics3ImageProcessorPil(
            size={"longest_edge": 256}, max_image_size={"longest_edge": 64}
        ),
        _tokenizer(["<global-img>", *(f"<row_{r}_col_{c}>" for r in "123456" for c in "123456")]),
        image_seq_len=4,
        chat_template=_template("<image>", ": ", "<end>|"),
    )
    tokenizer = processor.tokenizer
    return processor, transformers.Idefics3Config(
        text_config=_text(tokenizer, model_type="llama"),
        vision_config=VISION,
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=tokenizer.pad_token_id,
    )


def llava():
    """Its template, like the real one, closes no turn."""
    tokenizer = _tokenizer(image_token="<image>")
    processor = transformers.LlavaProcessor(
        transformers.CLIPImageProcessorPil(size={"shortest_edge": 64}, crop_size=64),
        tokenizer,
        patch_size=16,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=_template("<image>", ": ", " "),
    )
    return processor, transformers.LlavaConfig(
        text_config=_text(tokenizer, model_type="llama"),
        vision_config={**VISION, "model_type": "clip_vision_model"},
        image_token_id=tokenizer.image_token_id,
    )


def gemma3():
    tokenizer = _tokenizer(image_token="<soft>", boi_token="<picture>", eoi_token="</picture>")
    processor = transformers.Gemma3Processor(
        transformers.Gemma3ImageProcessorPil(size={"height": 64, "width": 64}),
        tokenizer,
        image_seq_length=4,
        chat_template=_template("<picture>", "|", "<end>|"),
    )
    return processor, transformers.Gemma3Config(
        text_config=_text(tokenizer),
        vision_config={**VISION, "vision_use_head": False},
        mm_tokens_per_image=4,
        image_token_index=tokenizer.image_token_id,
        boi_token_index=tokenizer.boi_token_id,
        eoi_token_index=tokenizer.eoi_token_id,
    )


class _StillsOnly(transformers.Qwen3VLProcessor):
    """Qwen's video processor needs torchvision, which pictures do not."""

    def check_argument_for_proper_class(self, name, argument):
        pass


def qwen3_vl():
    names = {
        "image_token_id": "<|image_pad|>",
        "video_token_id": "<|video_pad|>",
        "vision_start_token_id": "<|vision_start|>",
        "vision_end_token_id": "<|vision_end|>",
    }
    tokenizer = _tokenizer(names.values())
    processor = _StillsOnly(
        transformers.Qwen2VLImageProcessorPil(patch_size=16),
        tokenizer,
        None,
        chat_template=_template("<|vision_start|><|image_pad|><|vision_end|>", "|", "<end>|"),
    )
    rope = {"rope_type": "default", "rope_theta": 10000.0, "mrope_section": [4, 2, 2]}
    vision = {"depth": 2, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2}
    return processor, transformers.Qwen3VLConfig(
        text_config=_text(tokenizer, rope_parameters=rope),
        vision_config={**vision, "out_hidden_size": 32, "deepstack_visual_indexes": [0]},
        **{name: tokenizer.convert_tokens_to_ids(token) for name, token in names.items()},
    )


def save_tiny_model(architecture, folder):
    """Gives the processor. Qwen's is not saved, since it could not be loaded again."""
    processor, config = architecture()
    torch.manual_seed(0)
    model = transformers.AutoModelForImageTextToText.from_config(config)
    for name, weight in model.named_parameters():
        if "projection_weight" in name:  # Gemma's starts at zero, which would hide the picture
            torch.nn.init.normal_(weight)
    model.save_pretrained(folder)
    if architecture is not qwen3_vl:
        processor.save_pretrained(folder)
    return processor
