"""What the service takes and gives, and how much of it. Requests are checked against these types."""

from typing import Annotated, Literal, NotRequired, TypedDict

from msgspec import Meta, Struct

MB = 1 << 20
MAX_BODY = 16 * MB
MAX_UPLOAD = 64 * MB  # a spreadsheet, or its corrections
MAX_TEXTS = 10_000
MAX_RANKED = 200_000  # texts × top
MAX_EXPLAINED = 100_000  # characters

Label = str | int | bool
Share = Annotated[float, Meta(ge=0, le=1)]


class Request(Struct, forbid_unknown_fields=True):
    pass


class PredictRequest(Request):
    texts: Annotated[
        list[str | None],
        Meta(description="A null is an empty text.", extra_json_schema={"maxItems": MAX_TEXTS}),
    ]
    top: Annotated[int, Meta(ge=1, description="Above 1, also give this many of the likeliest labels.")] = 1
    min_confidence: Annotated[
        Share | None, Meta(description="Withhold answers that are less sure. By default, the model's own threshold.")
    ] = None


class ExplainRequest(Request):
    text: Annotated[str, Meta(max_length=MAX_EXPLAINED)]
    label: Annotated[Label | None, Meta(description="The label to explain. By default, the likeliest.")] = None


class CorrectionsRequest(Request):
    texts: Annotated[list[str], Meta(min_length=1, max_length=MAX_TEXTS)]
    labels: Annotated[list[list[Label]], Meta(description="For each text: one label, or any number if multi-label.")]


class Ranked(TypedDict):
    label: Label
    confidence: Share


class Prediction(TypedDict):
    predicted: Label | list[Label] | None
    confidence: Share | list[Share]
    reason: NotRequired[Annotated[str, Meta(description="Why the answer is withheld.")]]
    best_guess: NotRequired[Label | None]
    top: NotRequired[list[Ranked]]


class Predictions(TypedDict):
    predictions: list[Prediction]


class Health(TypedDict):
    status: Literal["ok"]


class Problem(TypedDict):
    detail: Annotated[str, Meta(description="The cause, and what to do.")]
    option: NotRequired[Annotated[str, Meta(description="A parameter that would settle it, given one of `choices`.")]]
    choices: NotRequired[list[str]]
