"""The terms of the hypernetwork and RON papers."""

#: Nouns, verbs and adjectives, less stop words. jieba gives Latin words no part of speech, so all are kept.
PAPER_TERMS = {"method": "jieba", "pos": ["n", "v", "a", "eng"], "stop_words": "builtin"}
