from saywell.corpus.csv_corpus import read_csv_corpus
from saywell.engine.training import add_pseudo_labels


def test_pseudo_labels_fill_missing_scores_and_skip_rejected_utterances(engine, voice_note, tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("audio,text,mark,fluency\nspeech.oga,I think so,60,85\nempty.ogg,Nothing here,70,\n")
    (tmp_path / "speech.oga").write_bytes(voice_note("I think{S IH1 NG K} so"))
    (tmp_path / "empty.ogg").touch()
    (utterance,) = add_pseudo_labels(engine, read_csv_corpus(path))
    assert (utterance.overall, utterance.fluency) == (60, 85)
    assert utterance.words[1].phones == ("TH", "IH1", "NG", "K")
    assert utterance.words[1].marks[0] < 50 < utterance.words[1].marks[3]
