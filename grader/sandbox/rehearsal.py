"""Python and torch set much up on first use. Done once in the template, no sandbox pays for it."""

import marshal

import torch

from grader.intake.program import Statement
from grader.sandbox import wire
from grader.sandbox.arguments import pack_arguments
from grader.sandbox.worker import Worker

# Not the assignment's own rules: a template is told nothing of the course.
OFTEN_FORBIDDEN = ("torch.nn", "torch.optim", "torch.utils.data", "torch.autograd")
COMMON_OPERATIONS = """def rehearse(X):
    import io, random, symtable
    symtable.symtable("lambda x: f(x)", "<call>", "eval").get_children()[0].get_symbols()
    w = (torch.normal(0, 1, (3, 1)) + torch.empty(3, 1).normal_() + torch.randn(3, 1)).requires_grad_()
    b = torch.nn.Parameter(torch.zeros(1, dtype=X.dtype))
    order = torch.randperm(len(X)).tolist()
    random.shuffle(order)
    for rows in torch.tensor(order).split(2):
        picked = torch.cat([X[rows], X.index_select(0, rows), X[:1].clone()])
        error = picked @ w + torch.matmul(picked, w[:, 0]).reshape(-1, 1) - torch.addmm(b, picked, w)
        ((error**2 / 2).sum() + 0.5 * error.abs().view(-1).mean()).backward()
        with torch.no_grad():
            w -= 0.1 * w.grad / 2
            w.grad.zero_()
    layer = torch.nn.Linear(3, 3)
    scores = (layer(X).relu().softmax(-1).log() / X.var(0, keepdim=True).add(1).sqrt()).exp().T
    mixed = torch.where(scores > 0, scores, scores.amax(0)).masked_fill(scores < 0, 0).transpose(0, 1)
    torch.autograd.grad(mixed.sum(), [torch.autograd.graph.get_gradient_edge(layer.weight)])
    checkpoint = io.BytesIO()
    torch.save(layer.state_dict(), checkpoint)
    layer.load_state_dict(torch.load(io.BytesIO(checkpoint.getvalue())))
    return w.detach(), [b.item(), X.equal(X), bool(w.grad.any())], {"X": X.double()}
"""


def rehearse() -> None:
    statements = [Statement(1, "import torch"), Statement(2, COMMON_OPERATIONS, step="rehearse")]
    code = marshal.dumps((lambda code, X: code.answer(X)).__code__)
    probe = wire.Probe(code, {"torch": "torch:"}, {})
    run = wire.Run(probe, pack_arguments(([torch.ones(4, 3)], {})), seed=0)
    load = wire.Load("rehearse", statements, {"": ""}, 0, forbid=OFTEN_FORBIDDEN)
    orders: list[wire.Order] = [wire.Preload(["torch"], []), load, wire.Execute(len(statements)), run]
    worker = Worker()
    # Python specialises a function's instructions only after several calls.
    for order in orders * 10:
        reply = worker.answer(wire.decode_request(wire.frame(wire.Request(order))[wire.HEADER.size :]))
        assert wire.frame(reply) and not reply.problem, reply.problem


def rehearse_plotting() -> None:
    """Nothing is rendered: that would open font files, which every fork would then share."""
    import matplotlib.pyplot as plt

    plt.plot([0, 1])
    plt.scatter([0], [1])
    plt.close()
