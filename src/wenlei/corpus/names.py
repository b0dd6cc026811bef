"""What people call their columns."""

import re
import unicodedata

#: Names that say "this is the text" or "this is the label", and so decide between columns that could be.
TEXT_NAMES = {"text", "texts", "sentence", "文本", "文本内容", "句子"}
LABEL_NAMES = {
    "label",
    "labels",
    "class",
    "category",
    "categories",
    "cat",
    "target",
    "标签",
    "类别",
    "分类",
    "標籤",
    "類別",
    "分類",
}

_HEADING = re.compile(
    r"(\w+[ _])?(id|no|text|sentence|content|title|body|review|comment|message|query|question|description|abstract"
    r"|label|class|category|type|tag|topic|intent|sentiment|name|date|time)s?([ _]?\w)?"
    r"|\w{0,4}(编号|序号|单号|文本|句子|内容|标题|正文|摘要|评论|描述|标签|类别|分类|类型|意图|名称|日期"
    r"|編號|序號|內容|標題|評論|標籤|類別|分類|類型)\d?"
    r"|问题|评价|留言|情感|时间"
)


def key(name: str) -> str:
    """A name with its width, letter case and spacing taken away."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_usual_heading(cell: str) -> bool:
    return key(cell) in TEXT_NAMES | LABEL_NAMES or _HEADING.fullmatch(cell.casefold()) is not None
