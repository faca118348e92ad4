"""Checks of a linear torch.nn.Module, and of one training step made with an optimizer."""

import itertools
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from exercises._shared.evidence import count_backward, evident, share_memory
from grader.checks import Raised, Student, close, expect, fail


def examine(code: Any, near: Tensor, far: Tensor, values: Tensor) -> Any:
    """A probe. The parameters get positive values first, since a model that starts at zero shows nothing."""
    model = code.answer(near.shape[1])
    if not isinstance(model, torch.nn.Module):
        return model
    layers = [layer for layer in model.modules() if isinstance(layer, torch.nn.Linear)]
    widths = [layer.out_features for layer in layers if layer.weight.requires_grad]
    if len(widths) == 1 and widths[0] != 1:  # with its sizes swapped, a layer cannot even be called
        return {"width": widths[0], "biased": any(p.ndim == 1 for p in model.parameters())}
    model(near)  # a lazy layer has no parameters before its first call
    params = list(model.parameters())
    if sum(p.numel() for p in params) > len(
        near
    ):  # beyond the weights and the bias, frozen ones are constants
        params = [p for p in params if p.requires_grad]
    for p in params:
        p.data = values[torch.arange(p.numel()) % len(values)].reshape(p.shape).to(p.dtype)
    outputs = model(near)
    if torch.is_tensor(outputs) and outputs.requires_grad:
        outputs.sum().backward()
    return {
        "near": outputs,
        "far": model(far),
        "count": sum(p.numel() for p in params),
        "frozen": any(not p.requires_grad for p in params),
        "unreached": any(p.requires_grad and p.grad is None for p in params),
    }


def build_twice(code: Any, row: Tensor) -> tuple[Any, bool]:
    """A probe: the output for one row, and whether training one model would change the next."""
    models = code.answer(row.shape[1]), code.answer(row.shape[1])
    outputs = [model(row) for model in models]
    return outputs[0], share_memory(*([p for p in model.parameters() if p.requires_grad] for model in models))


def check_model(student: Student, inputs: int) -> None:
    # The unit vectors and the origin give the weights and bias, which must explain far points on both sides.
    near, far = torch.eye(inputs + 1, inputs), torch.randn(163, inputs) * torch.logspace(0, 12, 163)[:, None]
    far = torch.cat([far, -far])
    student.given(num_inputs=inputs, X=near)
    found = student.run(examine, near, far, 0.5 + torch.rand(inputs))
    if not isinstance(found, dict):
        fail("The result should be an object of torch.nn.Module, such as a layer.", actual=found)
    if "width" in found:
        mistakes = evident({"wrong-output-width": True, "missing-bias": not found["biased"]})
        fail(
            "The model should give one number per row.", expected=1, actual=found["width"], mistakes=mistakes
        )
    output, complete = expect(found["near"], "the model's output"), found["count"] == inputs + 1
    width = output.tensor(dtype=torch.float32).shape[1:].numel()
    wide = "elementwise-product" if complete and width == inputs else "wrong-output-width"
    outputs = output.tensor((inputs + 1, 1), mistakes={wide: (inputs + 1, width)}).detach()
    weights, bias = outputs[:-1] - outputs[-1], outputs[-1]
    # Each weight is read to 2e-7, so an output errs by about that share of its row's size.
    sizes = 1 + far.abs().sum(dim=1, keepdim=True)
    distant = expect(found["far"], f"the model's output for {len(far)} rows").tensor((len(far), 1))
    affine = weights.all() and close(distant / sizes, torch.addmm(bias, far, weights) / sizes, 1e-4, 1e-4)
    unbiased = found["count"] == inputs or affine and not bias.any()
    problems = {
        "not-linear": not affine and "Its output is not a weighted sum of the inputs plus a bias.",
        "missing-bias": unbiased and "It adds no bias of its own.",
        "no-grad-tracking": found["frozen"] and "A parameter does not require grad.",
        "graph-detached": found["unreached"]
        and complete
        and not unbiased
        and "A parameter gets no gradient.",
    }
    if found["count"] and (mistakes := evident(problems)):
        fail(" ".join(["The model is not as described.", *map(problems.get, mistakes)]), mistakes=mistakes)
    if not complete:
        message = "The model should have one parameter value per input, and one for the bias."
        fail(message, expected=f"{inputs + 1} values", actual=f"{found['count']} values")
    student.given(num_inputs=inputs, X=near[:1])
    single, shared = student.run(build_twice, near[:1])
    expect(single, "the model's output for one row").tensor((1, 1))
    if shared:
        fail("A second call returns the first call's parameters, which training will have changed by then.")


@dataclass(frozen=True)
class Steps:
    """Consecutive calls on one linear model, whose loss is LOSS_SCALE times the mean squared error."""

    start: Tensor  # the weights, then the bias
    lr: float
    batches: list[tuple[Tensor, Tensor]]
    ends: list[Tensor]  # the parameters after each call
    losses: list[float]
    unit: float = 1  # the size of the parameters and the labels, to which tolerances are relative

    def scaled(self, factor: float, copies: int = 1) -> "Steps":
        """The same calls with each row repeated, and with parameters and labels multiplied by the factor."""
        batches = [
            (X.repeat_interleave(copies, 0), factor * y.repeat_interleave(copies, 0)) for X, y in self.batches
        ]
        ends, losses = [factor * end for end in self.ends], [factor**2 * loss for loss in self.losses]
        return Steps(factor * self.start, self.lr, batches, ends, losses, factor)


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
        calls[-1].setdefault("swapped", targets.requires_grad and not predictions.requires_grad)
        if predictions.shape != targets.shape and loss.requires_grad:  # so that a second mistake still shows
            calls[-1]["own"] = flat(gradient_of(loss, params, retain_graph=True, materialize_grads=True))
        return loss

    def before_step(*_: Any) -> None:
        calls[-1]["used"] = flat(torch.zeros_like(p) if p.grad is None else p.grad for p in params)

    def after_backward(_: Tensor) -> None:
        calls[-1].setdefault("in time", "used" not in calls[-1])

    optimizer.register_step_pre_hook(before_step)
    params[0].register_post_accumulate_grad_hook(after_backward)
    for batch in batches:
        whole = scale * torch.nn.functional.mse_loss(model(batch[0]), batch[1].reshape(-1, 1))
        calls.append({"own": flat(gradient_of(whole, params))})
        reply, backwards = count_backward(lambda batch=batch: code.answer(model, loss_fn, optimizer, *batch))
        if isinstance(reply, Exception):
            raise reply
        calls[-1] |= {"reply": reply, "backwards": backwards, "end": flat(params)}
    return calls


def step_mistakes(call: dict[str, Any], earlier: dict[str, Any], rows: int, unit: float) -> list[str]:
    if "shapes" not in call:
        return []
    unmoved = close(call["end"], earlier["end"], 0, 0)
    found = {
        "loss-broadcast": rows > 1 and set(call["shapes"]) in ({(rows,), (rows, 1)}, {(1, rows), (rows, 1)}),
        "no-backward": unmoved and not call["backwards"],
        "graph-detached": unmoved and call["backwards"] and "in time" not in call,
        "no-step": unmoved and "used" not in call,
    }
    if "used" in call:
        used, own = call["used"], call["own"]
        found["cleared-before-update"] = call.get("in time") and not used.any()
        for sign, divisor, kept in [(s, n, k) for k in (0, 1) for n in (1, rows) for s in (1, -1)]:
            if close(used, sign * own / divisor + kept * earlier.get("used", 0), 1e-4, 1e-5 * unit):
                found |= {"wrong-sign": sign < 0, "averaged-twice": divisor > 1, "grad-not-cleared": kept}
                break
    return evident(found)


def check_steps(student: Student, steps: Steps) -> None:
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
    pairs = itertools.pairwise([{"end": steps.start}, *calls])
    seen = (m for earlier, call in pairs for m in step_mistakes(call, earlier, len(X), steps.unit))
    mistakes = list(dict.fromkeys(seen))
    columns = ((len(X), 1), (len(X), 1))
    for number, (call, end, loss) in enumerate(zip(calls, steps.ends, steps.losses, strict=True), 1):
        predictions, targets = call.get("shapes", columns)  # of the batch, or of a part of it
        if predictions != targets or predictions[1:] != (1,) or call.get("swapped"):
            message = "loss_fn should get the predictions, then the targets, both as columns of these shapes."
            fail(message, expected=columns, actual=call["shapes"], mistakes=mistakes)
        # A few products of values near 1 err by a few units in float32's last place: this allows hundreds.
        if not close(call["end"], end, 1e-4, 1e-4 * steps.unit):
            message = f"After call {number}, the weights and the bias (last) are not where they should be."
            fail(message, expected=end, actual=call["end"], mistakes=mistakes)
        if "used" not in call:
            fail("The update should be made by the optimizer that is passed in.")
        if not isinstance(call["reply"], float) or not close(call["reply"], loss, 1e-4, 1e-4 * steps.unit**2):
            message = "The result should be the loss from before the update, as a Python float."
            fail(message, expected=loss, actual=call["reply"], mistakes=mistakes)
