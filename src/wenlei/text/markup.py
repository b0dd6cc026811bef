"""The words in a text that may hold HTML."""

import lxml.etree
import lxml.html

_NOT_CONTENT = ("script", "style", "template", "noscript", "nav", "header", "footer", "aside")


def without_markup(text: str) -> str:
    """
    >>> without_markup("<nav>首页</nav><p>好&amp;快</p>").split()
    ['好&快']
    """
    if "<" not in text and "&" not in text:
        return text
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    page = lxml.html.document_fromstring(b"<body>" + text.encode(errors="ignore"), parser)
    lxml.etree.strip_elements(page, *_NOT_CONTENT, with_tail=False)
    return " ".join(page.itertext())
