import pytest

from saywell.classroom import AssignmentItem
from saywell.classroom.item_matching import assign_item_keys


@pytest.mark.parametrize(
    ("previous_texts", "texts", "expected_indexes"),
    [
        (["One two three", "Four five"], ["Four five!", "One two four"], [1, 0]),
        (["recieve"], ["receive"], [0]),
        (["ship"], ["sheep"], [None]),
        (["Open the door"], ["Close the door", "Open the door"], [None, 0]),
        (["Polish", "polish"], ["polish"], [1]),
        ([], ["Polish", "polish", "2 + 2", "2 × 2", "polish"], [None] * 5),
    ],
)
def test_edited_item_keeps_key_and_keys_are_unique(previous_texts, texts, expected_indexes):
    previous_items = assign_item_keys([AssignmentItem(text=text) for text in previous_texts])
    indexes_by_key = {item.key: index for index, item in enumerate(previous_items)}
    keys = [
        item.key for item in assign_item_keys([AssignmentItem(text=text) for text in texts], previous_items)
    ]
    assert list(map(indexes_by_key.get, keys)) == expected_indexes
    assert len(set(keys)) == len(texts)
