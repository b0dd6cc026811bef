"""The terms of the hypernetwork and RON papers."""

#: Nouns, verbs and adjectives, less stop words. The papers' segmenter, ICTCLAS, counts Latin words as nouns.
PAPER_TERMS = {"method": "jieba", "pos": ["n", "v", "a", "eng"], "stop_words": "builtin"}
