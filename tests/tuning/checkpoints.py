"""Real architectures, tiny and with random weights, beside SmolLM2's real tokenizer."""

from pathlib import Path

from bgmbench.hub.checkpoints import fetch_checkpoint

TEXT_SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
TOWER_SIZES = {"num_mel_bins": 80, "encoder_layers": 2, "encoder_attention_heads": 1, "encoder_ffn_dim": 16}


def tokenizer(*added):
    import transformers as hf

    loaded = hf.AutoTokenizer.from_pretrained(fetch_checkpoint("HuggingFaceTB/SmolLM2-135M-Instruct", Path()).folder)
    loaded.add_tokens(list(added), special_tokens=True)
    return loaded


def saved(folder, model_class, config, *beside):
    import torch

    torch.manual_seed(0)
    for each in (model_class(config), *beside):
        each.save_pretrained(folder)
    return folder


def llama(folder):
    import transformers as hf

    words = tokenizer()
    config = hf.LlamaConfig(vocab_size=len(words), initializer_range=0.3, eos_token_id=2, **TEXT_SIZES)
    return saved(folder, hf.LlamaForCausalLM, config, words)


def wav2vec2(folder):
    import transformers as hf

    sizes = {"conv_dim": (8,) * 7, "num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 2}
    return saved(folder, hf.Wav2Vec2ForCTC, hf.Wav2Vec2Config(**TEXT_SIZES, **sizes), hf.Wav2Vec2FeatureExtractor())


def qwen2_audio(folder):
    import transformers as hf

    words = tokenizer("<|AUDIO|>", "<|audio_bos|>", "<|audio_eos|>")
    config = hf.Qwen2AudioConfig(
        audio_config={"d_model": 16, **TOWER_SIZES},
        text_config={"model_type": "qwen2", "vocab_size": len(words), "num_key_value_heads": 1, **TEXT_SIZES},
        audio_token_index=words.convert_tokens_to_ids("<|AUDIO|>"),
    )
    processor = hf.Qwen2AudioProcessor(hf.WhisperFeatureExtractor(), words)
    return saved(folder, hf.Qwen2AudioForConditionalGeneration, config, processor)


def audio_flamingo(folder):
    import transformers as hf

    words = tokenizer("<sound>")
    config = hf.AudioFlamingo3Config(
        audio_config={"model_type": "audioflamingo3_encoder", "num_mel_bins": 80, **TEXT_SIZES},
        text_config={"model_type": "qwen2", "vocab_size": len(words), "num_key_value_heads": 1, **TEXT_SIZES},
        audio_token_id=words.convert_tokens_to_ids("<sound>"),
    )
    template = "{% for part in messages[0].content %}{{ '<sound>' if part.type == 'audio' else part.text }}{% endfor %}"
    processor = hf.AudioFlamingo3Processor(hf.WhisperFeatureExtractor(), words, chat_template=template)
    return saved(folder, hf.AudioFlamingo3ForConditionalGeneration, config, processor)
