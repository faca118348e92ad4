"""In a sandbox, `backward` gives the gradients and the errors that plain torch gives."""

import subprocess
import sys

from answers import not_passed, preceded, script, step_of

TRANSCRIPT = """
import warnings; warnings.simplefilter("ignore")
class Loud(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        print(end="subclass " * (function.__name__ == "backward"))
        return super().__torch_function__(function, types, args, kwargs)
class Mode(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        print(end="mode " * (function.__name__ == "backward"))
        return function(*args, **(kwargs or {}))
for call in [
    "loss.backward()",
    "loss.reshape(1, 1).double().backward()",
    "loss.backward(); loss.backward()",
    "loss.backward(retain_graph=True); loss.backward()",
    "loss.backward(create_graph=True); print(end=str(v.grad.requires_grad))",
    "loss.backward(torch.tensor(2.0))",
    "loss.backward(inputs=[v])",
    "torch.autograd.backward([loss, u.sum()])",
    "loss.reshape(1, 1).to_sparse_csr().backward()",
    "with torch.no_grad(): loss.backward()",
    "(u * v).backward()",
    "(loss * 1j).backward()",
    "loss.detach().backward()",
    "loss.as_subclass(Loud).backward()",
    "with Mode(): loss.backward()",
    "torch.vmap(lambda row: loss.backward() or row)(u)",
]:
    u, v = (torch.tensor([k, 3.0], requires_grad=True) for k in (1.0, 2.0))
    try:
        exec(call, {"torch": torch, "u": u, "v": v, "loss": u @ v, "Loud": Loud, "Mode": Mode})
        print([p.grad if p.grad is None else p.grad.tolist() for p in (u, v)])
    except RuntimeError as error:
        print(str(error)[:50])
"""


def test_backward_is_as_in_plain_torch(grade_class):
    plain = subprocess.check_output([sys.executable, "-c", f"import torch{TRANSCRIPT}"], text=True)
    assert plain.startswith("[[2.0, 3.0], [1.0, 3.0]]\n") and len(plain.splitlines()) == 16
    work = script(init_params=preceded("init_params", TRANSCRIPT.strip()))
    result = grade_class({"ada.py": work}).results["ada"]
    assert not not_passed(result)
    assert step_of(result, "init_params")["output"][: len(plain)] == plain
