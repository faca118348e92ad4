"""A message about a value is two whole sentences: which value is wrong, and how. This is the first."""

from dataclasses import dataclass

CODE = "Something is wrong with `{name}`."
NAMED = "Something is wrong with {name}."  # by the course's author
AFTER_CALL = "Something is wrong with `{name}` after the call."
GRADIENT = "Something is wrong with the gradient of `{name}`."
RESULT = "Something is wrong with the result."
ITEM = "Look at its item `{part}`."
OUTPUT = "Something is wrong with the output."

# The library's probes name what they saw by a key, "@topic:name" or "@topic:name@moment:number".
# Keys are recorded and compared, so they hold no words for the student.
_TOPICS = {
    "output": OUTPUT,
    "after-call": AFTER_CALL,
    "gradient": GRADIENT,
    "backward": "Something is wrong with the result of the backward pass.",
    "after-backward": "Something is wrong with `{name}` after the backward pass.",
    "argument": "Something is wrong with the argument `{name}` after the backward pass.",
    "change": "Something is wrong with the change of `{name}`.",
    "after-step": "Something is wrong with `{name}` after the step.",
}
_FACTS = {  # these say it all, so the two values are not shown
    "parameter": "Your code has no parameter with the name `{name}`.",
    "buffer": "Your code has no buffer with the name `{name}`.",
    "registered": "`{name}` is a tensor, but it should be a registered `nn.Parameter`.",
    "shape": "The shape of `{name}` should be {wanted}, but it is {given}.",
    "further": "Your code has parameters that should not be there: {given}.",
}
_MOMENTS = {
    "train": "This is in call {number}, in training mode.",
    "eval": "This is in call {number}, in eval mode.",
    "step": "This is in step {number} of the optimizer.",
}


@dataclass(frozen=True)
class Subject:
    """The value that a message is about: `sentence`, with `code` in its blank."""

    code: str
    sentence: str = CODE
    whole: str = ""  # a better sentence for it, but not for its parts
    place: str = ""  # where it is in an outcome, whatever the answer calls its parameters
    part: str = ""  # the code that leads from the whole value to this one

    def at(self, step: str) -> "Subject":
        return Subject(self.code, self.sentence, place=self.place + step, part=self.part + step)

    def says(self, *details: str) -> str:
        """The message. Each detail is a whole sentence, or empty."""
        if self.sentence == NAMED:  # words, to which no index can be added
            item = ITEM.format(part=self.part) if self.part else ""
            sentences = [NAMED.format(name=self.code), item, *details]
        else:
            opening = self.whole or self.sentence.format(name=self.code + self.part)
            sentences = _about_key(self.code, self.part, details) or [opening, *details]
        return " ".join(filter(None, sentences))

    def fact(self, wanted: object, given: object) -> str:
        """The whole message, if this is one of the library's keys for how a module is built."""
        topic, _, name = self.code[1:].partition(":")
        if not self.code.startswith("@") or topic not in _FACTS or not isinstance(wanted, bool | str):
            return ""
        return _FACTS[topic].format(name=name, wanted=wanted, given=str(given)[:200])


THE_RESULT = Subject("result", whole=RESULT, place="result")


def as_subject(name: str | Subject) -> Subject:
    return name if isinstance(name, Subject) else Subject(str(name), NAMED)


def _about_key(key: str, part: str, details: tuple[str, ...]) -> list[str]:
    """Nothing, unless the key is one of the library's."""
    if not key.startswith("@"):
        return []
    what, _, when = key[1:].partition("@")
    (topic, _, name), (moment, _, number) = what.partition(":"), when.partition(":")
    if topic not in _TOPICS:
        return []
    item = ITEM.format(part=part) if part and not name else ""
    closing = _MOMENTS.get(moment, "").format(number=number)
    return [_TOPICS[topic].format(name=name + part), item, *details, closing]
