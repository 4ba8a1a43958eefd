"""The two towers as ONNX graphs."""

import numpy as np
from onnx import ModelProto

from lookalike.descriptors.semantic.checkpoint import LAYERS, WIDTH, Affine, Tensors
from lookalike.descriptors.semantic.graph import CONTRIB, Graph


def _norm(g: Graph, x: str, tensors: Tensors, name: str) -> str:
    return g("LayerNormalization", x, *tensors.norm(name), epsilon=1e-6)


def _dense(g: Graph, x: str, layer: Affine, int8: bool) -> str:
    if not int8:
        return g.affine(x, layer)
    smooth = np.sqrt(np.abs(layer.weight).max(axis=1))
    weight = layer.weight / smooth[:, None]
    step = np.abs(weight).max(axis=0) / 64
    x = g("Mul", x, smooth)
    reach = g("ReduceMax", g("Abs", x), [1])
    zero = np.array(128, np.uint8)
    x = g("QuantizeLinear", g("Div", x, reach), 1 / 127, zero)
    codes = np.rint(weight / step).astype(np.int8)
    y = g("MatMulIntegerToFloat", x, codes, 1 / 127, step, zero, domain=CONTRIB)
    return g("Add", g("Mul", y, reach), layer.bias)


def _attend(g: Graph, q: str, k: str, v: str) -> str:
    q, k, v = (
        g("Transpose", g("Reshape", x, [-1, 12, 64]), perm=order)
        for x, order in ((q, [1, 0, 2]), (k, [1, 2, 0]), (v, [1, 0, 2]))
    )
    mixed = g("MatMul", g("Softmax", g("Mul", g("MatMul", q, k), 0.125)), v)
    return g("Reshape", g("Transpose", mixed, perm=[1, 0, 2]), [-1, WIDTH])


def _mlp(g: Graph, x: str, tensors: Tensors, name: str, int8: bool) -> str:
    hidden = g("Gelu", _dense(g, x, tensors.linear(f"{name}.fc1"), int8), approximate="tanh")
    return _dense(g, hidden, tensors.linear(f"{name}.fc2"), int8)


def _encode(g: Graph, x: str, tensors: Tensors, int8: bool) -> str:
    for index in range(LAYERS):
        at = f"encoder.layers.{index}"
        h = _norm(g, x, tensors, f"{at}.layer_norm1")
        qkv = [_dense(g, h, tensors.linear(f"{at}.self_attn.{c}_proj"), int8) for c in "qkv"]
        out = tensors.linear(f"{at}.self_attn.out_proj")
        x = g("Add", x, _dense(g, _attend(g, *qkv), out, int8))
        h = _norm(g, x, tensors, f"{at}.layer_norm2")
        x = g("Add", x, _mlp(g, h, tensors, f"{at}.mlp", int8))
    return x


def vision(tensors: Tensors, int8: bool) -> ModelProto:
    g = Graph()
    x = g("Cast", g.input("pixels", np.uint8, [224, 224, 3]), to=1)
    x = g("Transpose", g("Reshape", x, [14, 16, 14, 16, 3]), perm=[0, 2, 4, 1, 3])
    x = g("Sub", g("Div", g("Reshape", x, [196, WIDTH]), 127.5), 1.0)
    weight = tensors["embeddings.patch_embedding.weight"].reshape(WIDTH, -1).T
    bias = tensors["embeddings.patch_embedding.bias"]
    x = g.affine(x, Affine(weight, bias + tensors["embeddings.position_embedding.weight"]))
    x = _norm(g, _encode(g, x, tensors, int8), tensors, "post_layernorm")
    weights = np.split(tensors["head.attention.in_proj_weight"], 3)
    biases = np.split(tensors["head.attention.in_proj_bias"], 3)
    q, k, v = (Affine(w.T, b) for w, b in zip(weights, biases, strict=True))
    probe = g("Identity", tensors["head.probe"][0] @ q.weight + q.bias)
    x = _attend(g, probe, g.affine(x, k), g.affine(x, v))
    x = g.affine(x, tensors.linear("head.attention.out_proj"))
    h = _norm(g, x, tensors, "head.layernorm")
    return g.model(g("Add", x, _mlp(g, h, tensors, "head.mlp", False)))


def text(tensors: Tensors, int8: bool) -> ModelProto:
    g = Graph()
    x = g.input("tokens", np.float32, [64, WIDTH])
    x = _encode(g, g("Add", x, tensors["embeddings.position_embedding.weight"]), tensors, int8)
    x = _norm(g, g("Gather", x, [63]), tensors, "final_layer_norm")
    return g.model(g.affine(x, tensors.linear("head")))
