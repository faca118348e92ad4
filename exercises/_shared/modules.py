"""Checks of a linear torch.nn.Module, and of one training step made with an optimizer."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from exercises._shared.evidence import count_backward
from grader.checks import Raised, close, expect, fail


def examine(code: Any, rows: Tensor, values: Tensor) -> Any:
    """A probe. The parameters get positive values first, since a model that starts at zero shows nothing."""
    model = code.answer(rows.shape[1])
    if not isinstance(model, torch.nn.Module):
        return model
    widths = [layer.out_features for layer in model.modules() if isinstance(layer, torch.nn.Linear)]
    if len(widths) == 1 and widths[0] != 1:
        return {"width": widths[0], "biased": any(p.ndim == 1 for p in model.parameters())}
    model(rows)  # a lazy layer has no parameters before its first call
    params = list(model.parameters())
    with torch.no_grad():
        for number, p in enumerate(params):
            p.copy_(values[(torch.arange(p.numel()) + number) % len(values)].reshape(p.shape))
    outputs = model(rows)
    if torch.is_tensor(outputs) and outputs.requires_grad:
        outputs.sum().backward()
    return {
        "outputs": outputs,
        "count": sum(p.numel() for p in params),
        "frozen": any(not p.requires_grad for p in params),
        "unreached": any(p.requires_grad and p.grad is None for p in params),
    }


def check_model(student: Any, inputs: int) -> None:
    # The origin and the unit vectors give the bias and weights; far points on both sides test that they explain all.
    far = 30 * torch.randn(4, inputs)
    rows = torch.cat([torch.zeros(1, inputs), torch.eye(inputs), far, -far])
    student.given(num_inputs=inputs, X=f"shape {tuple(rows.shape)}")
    found = student.run(examine, rows, 0.5 + torch.rand(inputs + 1))
    if not isinstance(found, dict):
        fail("The result should be an object of torch.nn.Module, such as a layer.", actual=found)
    if "width" in found:
        mistakes = ["wrong-output-width"] + ["missing-bias"] * (not found["biased"])
        fail(
            "The model should give one number per row.", expected=1, actual=found["width"], mistakes=mistakes
        )
    outputs, counted = (
        expect(found["outputs"], "the model's output").tensor(dtype=torch.float32),
        found["count"],
    )
    if outputs.ndim == 2 and outputs.shape[1] > 1 and len(outputs) == len(rows):
        per_entry = outputs.shape[1] == inputs and counted == inputs + 1
        wrong = {"elementwise-product" if per_entry else "wrong-output-width": tuple(outputs.shape)}
        expect(outputs, "the model's output").tensor((len(rows), 1), mistakes=wrong)
    outputs = expect(outputs, "the model's output").tensor((len(rows), 1)).detach()
    bias, weights = outputs[0], outputs[1 : inputs + 1] - outputs[0]
    # Terms of up to 200 lose 1e-5 each in float32, and the weights' own rounding grows 100 times: 1e-3 in all.
    affine = close(outputs, torch.nn.functional.linear(rows, weights.T, bias), 1e-3, 1e-2) and bool(
        weights.all()
    )
    problems = {
        "not-linear": (
            not affine and counted > 0,
            "Its output is not a weighted sum of the inputs plus a bias.",
        ),
        "missing-bias": (
            counted == inputs or affine and bias.item() == 0,
            "It has no bias among its parameters.",
        ),
        "no-grad-tracking": (found["frozen"], "One of its parameters does not require grad."),
        "graph-detached": (
            found["unreached"] and bias.item() != 0 and counted == inputs + 1,
            "A parameter gets no gradient.",
        ),
    }
    if evident := {mistake: text for mistake, (seen, text) in problems.items() if seen}:
        fail(
            " ".join(["The model is not a trainable linear one.", *evident.values()]), mistakes=list(evident)
        )
    if counted != inputs + 1 or found["unreached"]:
        fail(
            "The model should use one parameter per input, and one bias.", expected=inputs + 1, actual=counted
        )


@dataclass(frozen=True)
class Steps:
    """Consecutive calls on one linear model, whose loss is LOSS_SCALE times the mean squared error."""

    start: Tensor  # the weights, then the bias
    lr: float
    batches: list[tuple[Tensor, Tensor]]
    ends: list[Tensor]  # the parameters after each call
    losses: list[float]


LOSS_SCALE = 0.25  # not 1, so that it shows when another loss is used in place of the given one


def take_steps(code: Any, start: Tensor, lr: float, scale: float, batches: list[Any]) -> Any:
    """A probe: what each call did, as seen by the model, the loss and the optimizer that it was given."""
    model = torch.nn.Linear(len(start) - 1, 1)
    params = list(model.parameters())
    torch.nn.utils.vector_to_parameters(start, params)
    optimizer = torch.optim.SGD(params, lr=lr)
    gradient_of, calls = torch.autograd.grad, []

    def flat(tensors: Any) -> Tensor:
        return torch.cat([t.detach().flatten() for t in tensors])

    def loss_fn(predictions: Tensor, targets: Tensor) -> Tensor:
        loss = scale * torch.nn.functional.mse_loss(predictions, targets)
        calls[-1].setdefault("shapes", (tuple(predictions.shape), tuple(targets.shape)))
        if predictions.requires_grad and loss.requires_grad:
            calls[-1].setdefault("own", flat(gradient_of(loss, params, retain_graph=True)))
        return loss

    def before_step(*_: Any) -> None:
        calls[-1]["used"] = flat(torch.zeros_like(p) if p.grad is None else p.grad for p in params)

    def after_backward(_: Tensor) -> None:
        calls[-1].setdefault("in time", "used" not in calls[-1])

    optimizer.register_step_pre_hook(before_step)
    params[0].register_post_accumulate_grad_hook(after_backward)
    for batch in batches:
        calls.append({})
        reply, backwards = count_backward(lambda batch=batch: code.answer(model, loss_fn, optimizer, *batch))
        if isinstance(reply, Exception):
            raise reply
        calls[-1] |= {"reply": reply, "backwards": backwards, "end": flat(params)}
    return calls


def step_mistakes(call: dict[str, Any], earlier: dict[str, Any], rows: int) -> list[str]:
    if "shapes" not in call:
        return []
    found = {
        "loss-broadcast": rows > 1 and set(call["shapes"]) in ({(rows,), (rows, 1)}, {(1, rows), (rows, 1)}),
        "no-backward": not call["backwards"],
        "graph-detached": call["backwards"] and "in time" not in call,
        "no-step": "used" not in call and close(call["end"], earlier["end"], 0, 0),
    }
    if "used" in call and "own" in call:
        used, own = call["used"], call["own"]
        found["cleared-before-update"] = call.get("in time") and not used.any()
        for sign, divisor, kept in [(s, n, k) for k in (0, 1) for n in (1, rows) for s in (1, -1)]:
            if close(used, sign * own / divisor + kept * earlier.get("used", 0), 1e-4, 1e-5):
                found |= {"wrong-sign": sign < 0, "averaged-twice": divisor > 1, "grad-not-cleared": kept}
                break
    return [mistake for mistake, evident in found.items() if evident]


def check_steps(student: Any, steps: Steps) -> None:
    (X, y), *_ = steps.batches
    student.given(
        weights_and_bias=steps.start,
        lr=steps.lr,
        loss_fn=f"{LOSS_SCALE} times the mean squared error",
        X=X,
        y=y,
    )
    try:
        calls = student.run(take_steps, steps.start, steps.lr, LOSS_SCALE, steps.batches)
    except Raised as error:
        raise error.named(*["graph-detached"] * ("does not require grad" in error.text)) from None
    earlier = [{"end": steps.start}, *calls]
    mistakes = [
        m for call, before in zip(calls, earlier, strict=False) for m in step_mistakes(call, before, len(X))
    ]
    mistakes = list(dict.fromkeys(mistakes))
    for number, (call, end, loss) in enumerate(zip(calls, steps.ends, steps.losses, strict=True), 1):
        if call.get("shapes", ((len(X), 1),) * 2) != ((len(X), 1),) * 2:
            message = "loss_fn should get two columns."
            fail(
                message,
                expected=f"shapes {(len(X), 1)} and {(len(X), 1)}",
                actual="shapes {} and {}".format(*call["shapes"]),
                mistakes=mistakes,
            )
        # A few products of values near 1 err by a few units in float32's last place: this allows hundreds.
        if not close(call["end"], end, 1e-4, 1e-4):
            message = f"After call {number}, the weights and the bias (shown last) are not where the update should leave them."
            fail(message, expected=end, actual=call["end"], mistakes=mistakes)
        if "used" not in call:
            fail("The update should be made by the optimizer that is passed in.")
        if not isinstance(call["reply"], float) or not close(call["reply"], loss, 1e-4, 1e-4):
            message = "The result should be the loss from before the update, as a Python float."
            fail(message, expected=loss, actual=call["reply"], mistakes=mistakes)
