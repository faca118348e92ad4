"""The hidden checks of linreg-scratch, as nbgrader and Otter want them: plain asserts beside the answer.

Each function becomes one notebook cell, so it does its own importing. None names a mistake or draws a chart.
"""


def test_synthetic_data(synthetic_data):
    import torch

    for n, d in [(1, 1), (3, 3), (4000, 3)]:
        w = torch.randn(d)
        X, y = synthetic_data(w, 1.5, n)
        assert X.shape == (n, d) and y.shape in [(n,), (n, 1)] and X.dtype == y.dtype == torch.float32
    noise = y.flatten() - (X @ w + 1.5)
    assert X.mean().abs() < 0.06 and (X.std() - 1).abs() < 0.05
    assert noise.mean().abs() < 0.001 and (noise.std() - 0.01).abs() < 0.001


def test_data_iter(data_iter):
    import torch

    for n, size in [(1, 1), (4, 9), (12, 4), (37, 5)]:
        labels = torch.arange(n)
        features = torch.stack([labels, -labels], 1).double()
        batches = list(data_iter(size, features, labels))
        X, y = (torch.cat(parts) for parts in zip(*batches, strict=True))
        assert [len(rows) for rows, _ in batches] == [len(part) for part in labels.split(size)]
        assert sorted(y.tolist()) == labels.tolist() == list(range(n)) and torch.equal(X, features[y])
    assert not torch.equal(y, torch.cat([rows for _, rows in data_iter(size, features, labels)]))


def test_init_params(init_params):
    import torch

    for d, dtype in [(1, torch.float32), (4000, torch.float64)]:
        w, b = init_params(d, dtype)
        assert w.shape == (d, 1) and b.tolist() == [0]
        assert all(p.dtype == dtype and p.is_leaf and p.requires_grad for p in (w, b))
    assert w.mean().abs() < 0.001 and (w.std() - 0.01).abs() < 0.001


def test_linreg(linreg):
    import torch

    for n, d, dtype in [(4, 1, torch.float32), (3, 3, torch.float32), (7, 2, torch.float64)]:
        X, w, b = (torch.randn(shape, dtype=dtype, requires_grad=True) for shape in [(n, d), (d, 1), (1,)])
        predictions = linreg(X, w, b)
        torch.testing.assert_close(predictions, X @ w + b)
        predictions.sum().backward()
        torch.testing.assert_close(w.grad, X.sum(0)[:, None])


def test_squared_loss(squared_loss):
    import torch

    for shape, dtype in [((6,), torch.float32), ((6, 1), torch.float64)]:
        y_hat, y = torch.randn(6, 1, dtype=dtype, requires_grad=True), torch.randn(shape, dtype=dtype)
        losses, misses = squared_loss(y_hat, y), y_hat - y.reshape(6, 1)
        torch.testing.assert_close(losses, misses**2 / 2)
        losses.sum().backward()
        torch.testing.assert_close(y_hat.grad, misses)


def test_sgd(sgd):
    import torch

    starts, slopes = ([torch.randn(3, 1), torch.randn(1)] for _ in range(2))
    params = [start.clone().requires_grad_() for start in starts]
    for updates in (1, 2):
        sum((p * slope).sum() for p, slope in zip(params, slopes, strict=True)).backward()
        sgd(list(params), 0.4, 8)
        for p, start, slope in zip(params, starts, slopes, strict=True):
            torch.testing.assert_close(p.detach(), start - updates * 0.05 * slope)
            assert p.is_leaf and p.requires_grad and (p.grad is None or not p.grad.any())


def test_train(train):
    import torch

    X, true_w = torch.randn(1000, 2), torch.tensor([2.5, 3.0])
    y = X @ true_w + 4.2 + 0.05 * torch.randn(1000)
    w, b, losses = train(X, y, 0.3, 3, 10)  # the one long run: 300 updates
    assert w.shape == (2, 1) and (w.flatten() - true_w).abs().max() < 0.06 and (b - 4.2).abs() < 0.06
    assert [type(loss) for loss in losses] == [float] * 3

    X, y = X[:20].double(), y[:20, None].double()
    w, b, losses = train(X, y, 0.1, 1, 20)  # one full-batch update, from nearly zero
    torch.testing.assert_close(w.detach(), 0.1 * X.T @ y / 20, atol=0.06, rtol=0)
    assert abs(losses[0] - ((X @ w + b - y) ** 2 / 2).mean()) < 1e-6
