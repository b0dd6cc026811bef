import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from wenlei.text.texts import Texts


def unchecked(contents):
    return pa.array(contents, pa.binary()).view(pa.string())


def test_bytes_in_an_arrow_column_that_are_not_utf8_read_as_damage(model):
    column = unchecked(["退款".encode() + b"\xff", None, "发票".encode()[:-1], "快递".encode()])
    expected = ["退款\ufffd", "", "发\ufffd", "快递"]
    assert Texts(column).strings() == Texts(column).packed(slice(0, 4)).strings() == expected
    assert model.predict(column) == model.predict(expected)


@given(st.lists(st.binary(), min_size=1))
def test_offsets_cover_the_code_points_whatever_the_bytes(contents):
    codes, offsets = Texts(unchecked(contents)).packed(slice(0, len(contents)))
    assert offsets[-1] == len(codes)
