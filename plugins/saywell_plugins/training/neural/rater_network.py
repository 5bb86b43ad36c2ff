"""The rater's networks: BiLSTMs over the phones of a phrase.

Inputs are batched fields of `PhraseFeatures`, for phrases of equal length: `phones` and `words` are
(batch, phones), `measures` is (batch, phones, columns) and `states` is (batch, phones, STATE_WIDTH). The
`sample_*` constructor arguments have no batch axis, and provide standardisation statistics.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from saywell.text.phones import PHONES
from saywell_plugins.models.whisper import STATE_WIDTH
from saywell_plugins.phone_features.phrase_features import SUMMARY_COLUMNS
from saywell_plugins.training.torch_utils import Standardise

#: This many leading summary columns are also encoded as soft step functions, one at each z-score.
_STEP_COLUMN_COUNT, _STEP_Z_SCORES = 11, (-2.0, -0.8, 0.4)
#: Fixed output biases, in log odds, of the phone, word accuracy and word stress scores.
_PRIOR_LOGITS = (2.5, 2.5, 4.0)


def _create_phone_embedding(width: int, std: float) -> nn.Embedding:
    """Return an embedding with one row per phone and a final row for padding."""
    embedding = nn.Embedding(len(PHONES) + 1, width)
    nn.init.normal_(embedding.weight, std=std)
    return embedding


class SummaryEncoder(nn.Module):
    """Encodes only the scalar features, without the per-class posteriors, and so overfits less."""

    width = 64

    def __init__(self, sample_measures: Tensor) -> None:
        super().__init__()
        sample = sample_measures[:, SUMMARY_COLUMNS]
        self.standardise = Standardise(sample)
        self.projection = nn.Linear(sample.shape[1] + _STEP_COLUMN_COUNT * len(_STEP_Z_SCORES), self.width)

    def forward(self, phones: Tensor, measures: Tensor, states: Tensor) -> Tensor:
        values = self.standardise(measures[..., SUMMARY_COLUMNS])
        steps = [torch.tanh(2 * (values[..., :_STEP_COLUMN_COUNT] - z_score)) for z_score in _STEP_Z_SCORES]
        return self.projection(torch.cat([values, *steps], dim=2))


class DetailEncoder(nn.Module):
    """Encodes all features and the encoder states, and so is more sensitive to speaker and channel."""

    width = 96
    #: (39, STATE_WIDTH): each phone's mean state, smoothed towards the global mean. Inputs are centred on it.
    mean_states: Tensor

    def __init__(self, sample_phones: Tensor, sample_measures: Tensor, sample_states: Tensor) -> None:
        super().__init__()
        self.measure_projection = nn.Sequential(
            Standardise(sample_measures, dropout=0.1), nn.Linear(sample_measures.shape[1], self.width)
        )
        membership = functional.one_hot(sample_phones, len(PHONES)).float().T
        state_sums = membership @ sample_states + sample_states.mean(dim=0)
        self.register_buffer("mean_states", state_sums / (membership.sum(dim=1, keepdim=True) + 1))
        self.standardise = Standardise(sample_states - self.mean_states[sample_phones], dropout=0.65)
        self.state_projection = nn.Sequential(nn.Linear(STATE_WIDTH, 48), nn.Linear(48, self.width))
        self.previous_embedding = _create_phone_embedding(self.width, 0.1)
        self.next_embedding = _create_phone_embedding(self.width, 0.1)

    def forward(self, phones: Tensor, measures: Tensor, states: Tensor) -> Tensor:
        padded_phones = functional.pad(phones, (1, 1), value=len(PHONES))
        projected_states = self.state_projection(self.standardise(states - self.mean_states[phones]))
        return (
            self.measure_projection(measures)
            + projected_states
            + self.previous_embedding(padded_phones[:, :-2])
            + self.next_embedding(padded_phones[:, 2:])
        )


class RaterNetwork(nn.Module):
    """An encoder, modulated by phone identity (FiLM), then a BiLSTM with a phone head and a phrase head."""

    def __init__(self, encoder: SummaryEncoder | DetailEncoder) -> None:
        super().__init__()
        self.encoder, width = encoder, encoder.width
        self.shift, self.gain = _create_phone_embedding(width, 0.3), _create_phone_embedding(width, 0.2)
        self.feed_forward = nn.Sequential(nn.GELU(), nn.Dropout(0.15), nn.Linear(width, width), nn.GELU())
        self.lstm = nn.LSTM(2 * width, width // 2, batch_first=True, bidirectional=True)
        self.phone_head = nn.Sequential(nn.Linear(4 * width, 64), nn.GELU(), nn.Linear(64, 3))
        self.phrase_head = nn.Sequential(nn.Linear(3 * width, 64), nn.GELU(), nn.Linear(64, 4))

    def forward(
        self, phones: Tensor, words: Tensor, measures: Tensor, states: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the fields of `PhraseScores`: (batch, phones, 3) and (batch, 4)."""
        same_word = (words[:, :, None] == words[:, None, :]).float()
        word_pooling = same_word / same_word.sum(dim=2, keepdim=True)
        local = self.feed_forward(
            self.encoder(phones, measures, states) * (1 + self.gain(phones)) + self.shift(phones)
        )
        local = torch.cat([local, word_pooling @ local], dim=2)
        context = self.lstm(local)[0]
        hidden = functional.dropout(torch.cat([local, context], dim=2), 0.1, self.training)
        pooled = hidden.mean(dim=1)
        pooled_context = pooled[:, None, -self.encoder.width :].expand_as(context)
        outputs = self.phone_head(torch.cat([hidden, pooled_context], dim=2))
        logits = torch.cat([outputs[..., :1], word_pooling @ outputs[..., 1:]], dim=2) + torch.tensor(
            _PRIOR_LOGITS
        )
        return logits.sigmoid(), 0.8 + 0.3 * self.phrase_head(pooled)


class RaterPair(nn.Module):
    """Averages one network with each encoder. They are about equally accurate, and make different errors."""

    def __init__(self, summary: RaterNetwork, detail: RaterNetwork) -> None:
        super().__init__()
        self.summary, self.detail = summary, detail

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        summary_phones, summary_phrase = self.summary(*inputs)
        detail_phones, detail_phrase = self.detail(*inputs)
        return (summary_phones + detail_phones) / 2, (summary_phrase + detail_phrase) / 2
