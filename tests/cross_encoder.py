"""The real MS MARCO cross-encoder as an ONNX folder, built from its published weights without torch."""

import shutil
from itertools import count

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
LAYERS, HEADS, WIDTH = 6, 12, 384


def build(folder):
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    nodes, constants, names = [], [], map("v{}".format, count())

    def op(kind, *inputs, **attributes):
        given = []
        for value in inputs:
            if not isinstance(value, str):
                constants.append(numpy_helper.from_array(np.asarray(value), next(names)))
            given.append(value if isinstance(value, str) else constants[-1].name)
        nodes.append(helper.make_node(kind, given, [next(names)], **attributes))
        return nodes[-1].output[0]

    def dense(x, name):
        return op("Add", op("MatMul", x, weights[f"{name}.weight"].T), weights[f"{name}.bias"])

    def norm(x, name):
        scale, bias = (weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return op("LayerNormalization", x, scale, bias, epsilon=1e-12)

    def heads(x, name, order):
        return op("Transpose", op("Reshape", dense(x, name), [1, -1, HEADS, WIDTH // HEADS]), perm=order)

    table = "bert.embeddings.{}_embeddings.weight".format
    places = op("Slice", weights[table("position")], [0], op("Shape", "input_ids", start=1))
    words, types = (
        op("Gather", weights[table("word")], "input_ids"),
        op("Gather", weights[table("token_type")], "token_type_ids"),
    )
    x = norm(op("Sum", words, types, places), "bert.embeddings")
    for layer in (f"bert.encoder.layer.{number}" for number in range(LAYERS)):
        query, value = (heads(x, f"{layer}.attention.self.{part}", [0, 2, 1, 3]) for part in ("query", "value"))
        scores = op("MatMul", query, heads(x, f"{layer}.attention.self.key", [0, 2, 3, 1]))
        mixed = op("MatMul", op("Softmax", op("Mul", scores, np.float32((WIDTH // HEADS) ** -0.5))), value)
        mixed = op("Reshape", op("Transpose", mixed, perm=[0, 2, 1, 3]), [1, -1, WIDTH])
        x = norm(op("Add", x, dense(mixed, f"{layer}.attention.output.dense")), f"{layer}.attention.output")
        hidden = op("Gelu", dense(x, f"{layer}.intermediate.dense"))
        x = norm(op("Add", x, dense(hidden, f"{layer}.output.dense")), f"{layer}.output")
    logits = dense(op("Tanh", dense(op("Gather", x, 0, axis=1), "bert.pooler.dense")), "classifier")
    inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, [1, None]) for n in ("input_ids", "token_type_ids")]
    graph = helper.make_graph(
        nodes, "bert", inputs, [helper.make_tensor_value_info(logits, TensorProto.FLOAT, [1, 1])], constants
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9), folder / "model.onnx"
    )
    shutil.copy(hf_hub_download(MODEL, "tokenizer.json"), folder)
    return folder
