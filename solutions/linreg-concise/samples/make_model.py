# Model-written sample answers, which `grader verify` grades to test the checks.


# %% right: in a container, initialised by hand
def make_model(num_inputs):
    net = torch.nn.Sequential(torch.nn.Linear(num_inputs, 1))
    net[0].weight.data.normal_(0, 0.01)
    net[0].bias.data.fill_(0)
    return net


# %% right: a class with its own parameters, all zero
def make_model(num_inputs):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.w = torch.nn.Parameter(torch.zeros(num_inputs, 1))
            self.b = torch.nn.Parameter(torch.zeros(1))

        def forward(self, X):
            return X @ self.w + self.b

    return Model()


# %% right: a lazy layer
def make_model(num_inputs):
    return torch.nn.LazyLinear(1)


# %% wrong missing-bias: the option
def make_model(num_inputs):
    return torch.nn.Linear(num_inputs, 1, bias=False)


# %% wrong missing-bias: made but never added
def make_model(num_inputs):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.w = torch.nn.Parameter(torch.zeros(num_inputs, 1))
            self.b = torch.nn.Parameter(torch.zeros(1))

        def forward(self, X):
            return X @ self.w

    return Model()


# %% wrong wrong-output-width: as many out as in
def make_model(num_inputs):
    return torch.nn.Linear(num_inputs, num_inputs)


# %% wrong wrong-output-width: the sizes swapped
def make_model(num_inputs):
    return torch.nn.Sequential(torch.nn.Linear(1, num_inputs))


# %% wrong not-linear: a ReLU
def make_model(num_inputs):
    return torch.nn.Sequential(torch.nn.Linear(num_inputs, 1), torch.nn.ReLU())


# %% wrong not-linear: a sigmoid
def make_model(num_inputs):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(num_inputs, 1)

        def forward(self, X):
            return self.layer(X).sigmoid()

    return Model()


# %% wrong elementwise-product: a star
def make_model(num_inputs):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.w = torch.nn.Parameter(torch.zeros(num_inputs))
            self.b = torch.nn.Parameter(torch.zeros(1))

        def forward(self, X):
            return X * self.w + self.b

    return Model()


# %% wrong elementwise-product: with a layer's weights
def make_model(num_inputs):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(num_inputs, 1)

        def forward(self, X):
            return torch.mul(X, self.layer.weight) + self.layer.bias

    return Model()


# %% wrong no-grad-tracking: all frozen
def make_model(num_inputs):
    return torch.nn.Linear(num_inputs, 1).requires_grad_(False)


# %% wrong no-grad-tracking: the bias is frozen
def make_model(num_inputs):
    layer = torch.nn.Linear(num_inputs, 1)
    layer.bias.requires_grad = False
    return layer


# %% wrong graph-detached: the output
def make_model(num_inputs):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(num_inputs, 1)

        def forward(self, X):
            return self.layer(X).detach()

    return Model()


# %% wrong graph-detached: through .data
def make_model(num_inputs):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.w = torch.nn.Parameter(torch.zeros(num_inputs, 1))
            self.b = torch.nn.Parameter(torch.zeros(1))

        def forward(self, X):
            return X @ self.w.data + self.b

    return Model()


# %% wrong missing-bias not-linear: two at once
def make_model(num_inputs):
    return torch.nn.Sequential(torch.nn.Linear(num_inputs, 1, bias=False), torch.nn.Tanh())


# %% wrong: two layers
def make_model(num_inputs):
    return torch.nn.Sequential(torch.nn.Linear(num_inputs, 4), torch.nn.Linear(4, 1))


# %% wrong: always two inputs
def make_model(num_inputs):
    return torch.nn.Linear(2, 1)


# %% right: a frozen factor of 1 beside the layer
def make_model(num_inputs):
    return torch.nn.Sequential(torch.nn.Linear(num_inputs, 1), torch.nn.PReLU(init=1.0).requires_grad_(False))


# %% wrong: one row loses its axis
def make_model(num_inputs):
    layer = torch.nn.Linear(num_inputs, 1)
    layer.register_forward_hook(lambda module, inputs, output: output.squeeze(0))
    return layer


# %% wrong not-linear: limited to a million
def make_model(num_inputs):
    return torch.nn.Sequential(torch.nn.Linear(num_inputs, 1), torch.nn.Hardtanh(-1e6, 1e6))


# %% wrong: the same layer at every call
def make_model(num_inputs, made={}):
    return made.setdefault(num_inputs, torch.nn.Linear(num_inputs, 1))
