"""Graph capture, callbacks and the profilers, as torch_npu uses them."""

import copy
import json

import pytest
import torch
import torch_npu
from torch import nn


def capture(function, **options):
    graph = torch.npu.NPUGraph()
    with torch.npu.graph(graph, **options):
        return graph, function()


def test_a_training_step_replays_with_the_bits_of_an_eager_one():
    x, eager = torch.randn(4, 6).npu(), nn.Sequential(nn.Linear(6, 8), nn.LayerNorm(8), nn.Linear(8, 1)).npu()
    graphed = copy.deepcopy(eager)
    optimizers = {model: torch.optim.Adam(model.parameters(), capturable=True) for model in (eager, graphed)}

    def step(model):
        optimizers[model].zero_grad()
        (loss := model(x).square().mean()).backward()
        optimizers[model].step()
        return loss.detach()

    step(eager), step(graphed)
    graph, loss = capture(lambda: step(graphed))
    for _ in range(3):
        x.normal_()
        graph.replay()
        assert loss.item() == step(eager).item()


@pytest.mark.parametrize(
    ("draw", "mean"),
    [(lambda x: nn.functional.dropout(x, 0.5), 1), (lambda x: x.clone().exponential_(4), 0.25), (torch.rand_like, 0.5)],
    ids=["dropout", "exponential", "uniform"],
)
def test_each_replay_draws_anew(draw, mean):
    ones = torch.ones(40000).npu()
    graph, result = capture(lambda: draw(ones))
    first, second = (graph.replay() or result.cpu() for _ in range(2))
    assert not first.equal(second) and second.mean().item() == pytest.approx(mean, rel=0.03)


def test_the_lengths_of_captured_attention_are_updated():
    query, cache = torch.randn(1, 2, 1, 32).half().npu(), torch.randn(1, 2, 64, 32).half().npu()

    def attend(length):
        options = {"num_heads": 2, "input_layout": "BNSD", "actual_seq_lengths_kv": [length]}
        return torch_npu.npu_fused_infer_attention_score(query, cache, cache, **options)[0]

    graph, result = capture(lambda: attend(5), auto_dispatch_capture=True)
    for length in 9, 64, 1:
        graph.update(cpu_update_input=[{"actual_seq_lengths_kv": [length]}])
        graph.replay()
        assert result.equal(attend(length))


def test_a_callback_sees_what_its_stream_has_copied():
    stream, pinned, seen = torch.npu.Stream(), torch.zeros(1).pin_memory(), []
    torch_npu.npu._subscribe_report(stream)
    with torch.npu.stream(stream):
        for value in 3.0, 4.0:
            pinned.copy_(torch.full([1], value, device="npu"), non_blocking=True)
            torch_npu.npu._launch_host_func(stream, lambda _: seen.append(pinned.item()), None)
    stream.synchronize()
    torch_npu.npu._unsubscribe_report(stream)
    assert seen == [3, 4]


def test_mistakes_name_their_cause_and_the_program_can_go_on():
    x, index = torch.ones(3).npu(), torch.tensor([7]).npu()
    with pytest.raises(RuntimeError, match="is capturing graph"):
        capture(lambda: x.sum().item())
    graph, _ = capture(lambda: x.index_select(0, index))
    graph.replay()
    with pytest.raises(RuntimeError, match=r"aclnnIndexSelect: index\[0\] is 7"):
        torch.npu.synchronize()
    assert (x + x).tolist() == [2, 2, 2]


def test_torch_npu_can_read_the_dump_of_a_graph(tmp_path):
    x = torch.ones(3).npu()
    capture(lambda: x * x)[0].debug_dump(str(tmp_path / "graph.json"))
    assert "aclnnMul" in [task["name"] for task in json.loads((tmp_path / "graph.aligned.json").read_text())]


def test_the_profilers_trace_the_host(tmp_path):
    x, profiler = torch.ones(4).npu(), torch_npu.profiler
    with torch.profiler.profile() as run:
        x.cumsum(0)
    assert "aten::cumsum" in run.key_averages().table()
    with profiler.profile(on_trace_ready=profiler.tensorboard_trace_handler(str(tmp_path))):
        x.cumsum(0)
    (trace,) = tmp_path.rglob("trace_view.json")
    assert "aten::cumsum" in trace.read_text()
