"""Tensors and torch models, where torch is installed."""

import pytest

from tests.objects.labs import Exercise, assert_as_listed, cases_in, make_course, mark_each

pytest.importorskip("torch")

IMPORTS = "import torch\nfrom torch import nn"
TRAIN = """def train(model, X, y):
    optimiser = torch.optim.SGD(model.parameters(), 0.1)
    for _ in range({}):
        optimiser.zero_grad()
        ((model(X) - y) ** 2).mean().backward()
        optimiser.step()"""

STEP = """def step(model, optimiser):
    {}
    model(torch.ones(1)).square().backward()
    optimiser.step()"""

EXERCISES = {
    "softmax": Exercise(
        "def softmax(z): return z.exp() / z.exp().sum()",
        "z = torch.tensor([1.0, 2.0], dtype=torch.float64)\ntorch.testing.assert_close(answer(z), z.softmax(0))",
        {
            "def softmax(z): return torch.softmax(z, -1)": ("passed",),
            "def softmax(z): return z / z.sum()": ("failed", "softmax(z=[1, 2]) gave [0.33333333, 0.66666667]"),
        },
    ),
    "loss": Exercise(
        "def loss(x): return (x**2).sum()",
        "test_it = matches(lambda x: x.square().sum(), [(torch.ones(3, requires_grad=True),), (torch.ones(300, 400),)])",
        {"def loss(x): return float(x.detach().norm()) ** 2": ("passed",), "def loss(x): return x.mean()": ("failed", "gave 1; expected 3.")},
    ),
    "backward": Exercise(
        "def backward(x): (x**2).sum().backward()",
        "x = torch.ones(2, requires_grad=True)\nanswer(x)\nassert x.grad.tolist() == [2, 2]",
        {"def backward(x): pass": ("failed",)},
    ),
    "Net": Exercise(
        "class Net(nn.Module):\n    def __init__(self, n):\n        super().__init__()\n        self.layer = nn.Linear(n, 2)\n    def forward(self, x): return self.layer(x)",
        """net = answer(3)
assert isinstance(net, nn.Module) and sum(p.numel() for p in net.parameters()) == 8
net.load_state_dict({name: torch.ones_like(value) for name, value in net.state_dict().items()})
assert net.eval() is net and torch.equal(net(torch.ones(1, 3)), torch.full((1, 2), 4.0))""",
        {
            "def Net(n): return nn.Sequential(nn.Linear(n, 2))": ("passed",),
            "def Net(n): return nn.Sequential(nn.Linear(n, 2), nn.Tanh())": ("failed", "sequential = Net(3)"),
        },
    ),
    "step": Exercise(
        STEP.format("optimiser.zero_grad()"),
        """def test_plain(self, answer): self.compare(answer, 0)
def test_momentum(self, answer): self.compare(answer, 0.9)
def compare(self, answer, momentum):
    model, right = nn.Linear(1, 1), nn.Linear(1, 1)
    right.load_state_dict(model.state_dict())
    one, other = (torch.optim.SGD(each.parameters(), 0.1, momentum) for each in (model, right))
    for _ in range(3):
        answer(model, one)
        other.zero_grad()
        right(torch.ones(1)).square().backward()
        other.step()
    torch.testing.assert_close(model.weight, right.weight)
    assert model.training""",
        {STEP.format("pass"): ("failed",), STEP.format("model.eval().zero_grad()"): ("failed",)},
    ),
    "draw": Exercise(
        "draw = torch.rand(1).item()",
        "expect(answer.value, torch.rand(1, generator=torch.Generator().manual_seed(0)).item())",
        {"draw = float(torch.rand(()))": ("passed",)},
    ),
    "train": Exercise(
        TRAIN.format(200),
        "model, X = nn.Linear(1, 1), torch.linspace(-1, 1, 9)[:, None]\nanswer(model, X, 3 * X)\nassert abs(model.weight.item() - 3) < 0.01",
        {TRAIN.format(1): ("failed", "changed model")},
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("torch"), EXERCISES, IMPORTS, "cpu_seconds: 30")
    return mark_each(course, EXERCISES, tmp_path_factory.mktemp("work"))


@pytest.mark.parametrize(("name", "source"), cases_in(EXERCISES))
def test_an_answer_gets_its_verdict(marked, name, source):
    assert_as_listed(EXERCISES, marked, name, source)
