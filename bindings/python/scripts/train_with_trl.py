"""Trains a tiny random model with TRL's `GRPOTrainer` and a gradebox reward, on the CPU, with plain prompts and then
with chats. It needs `trl`, and downloads nothing."""

import os
import sys
import tempfile
from statistics import mean

os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_OFFLINE="1")

from datasets import Dataset
from gradebox import Grader
from gradebox.trl import Reward
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, PrinterCallback, set_seed
from trl import GRPOConfig, GRPOTrainer

WORDS = ["<pad>", "<end>", "say", "red", "green", "blue", "one", "two"]
STEPS = 20

# An empty answer divides by zero, and so earns the error reward.
GRADER = """
def grade(sample, item):
    words = sample["output_text"].split()
    return words.count(item["word"]) / len(words)
"""


def make_tokenizer() -> PreTrainedTokenizerFast:
    words = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, unk_token="<pad>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    template = "{% for message in messages %}{{ message.content }} {% endfor %}"
    return PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>", eos_token="<end>", chat_template=template)


def train(grader: Grader, *, chat: bool) -> None:
    set_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(WORDS), pad_token_id=0, eos_token_id=1, **shape))
    prompt = [{"role": "user", "content": "say red"}] if chat else "say red"
    reward = Reward(grader)
    with tempfile.TemporaryDirectory() as folder:
        config = GRPOConfig(
            folder,
            use_cpu=True,
            bf16=False,
            max_steps=STEPS,
            learning_rate=0.01,
            per_device_train_batch_size=16,
            num_generations=8,
            max_completion_length=6,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        dataset = Dataset.from_list([{"prompt": prompt, "word": "red"}] * 64)
        trainer = GRPOTrainer(model, reward, config, dataset, processing_class=make_tokenizer())
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    rewards = [step["rewards/share/mean"] for step in trainer.state.log_history if "reward" in step]
    print("Chats" if chat else "Plain prompts", dict(reward.counts))
    print("  mean reward by step:", " ".join(f"{value:.2f}" for value in rewards))
    if len(rewards) != STEPS or mean(rewards[-3:]) <= mean(rewards[:3]):
        sys.exit("The model did not learn")


if __name__ == "__main__":
    share = Grader.from_source(GRADER, name="share")
    train(share, chat=False)
    train(share, chat=True)
