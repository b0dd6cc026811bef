import pytest

from wenlei.text.normalise import Normalise
from wenlei.text.presegmented import Presegmented
from wenlei.text.statistical import Statistical
from wenlei.text.texts import Texts
from wenlei.text.word_list import WordList

SCRIPT = f"<script>{'退款 ' * 500}</script>"


@pytest.mark.parametrize(
    ("terms", "text", "found"),
    [
        (WordList(("退款", "发票")), "开发票", ["发票"]),
        (Presegmented(), "开/v 发票/n", ["开", "发票"]),
        (Statistical(threshold=0), "退款", ["退", "款"]),
    ],
)
def test_a_script_is_neither_read_nor_learnt_from(terms, text, found):
    source, counts = terms.fit(Texts([f"{SCRIPT}<p>{text}</p>"]), Normalise(html=True))
    assert source.names(counts.rows.columns.tolist()) == found
