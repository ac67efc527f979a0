"""Writes a Keras and a JAX decoder, with their own values and Jacobians. Needs tensorflow, tf2onnx and jax2onnx."""

from pathlib import Path

import jax
import jax.numpy as jnp
import jax2onnx
import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx

HERE = Path(__file__).parent / "others"
Z = np.float32(np.random.default_rng(0).normal(size=(5, 3)))


def from_keras():
    keras.utils.set_random_seed(0)
    layers = keras.layers
    z = keras.Input((3,))
    x = layers.LSTM(8, return_sequences=True)(layers.RepeatVector(4)(layers.Dense(6, "tanh")(z)))
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
    x = layers.Conv2DTranspose(4, 3, 2, "same", activation="swish")(layers.Reshape((2, 2, 8))(x))
    model = keras.Model(z, layers.SeparableConv2D(2, 3, padding="same")(layers.UpSampling2D()(x)))
    signature = [tf.TensorSpec((None, 3), name="z")]
    tf2onnx.convert.from_function(tf.function(model), signature, opset=17, output_path=HERE / "keras.onnx")
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(point := tf.constant(Z))
        values = model(point)
    jacobians = tape.batch_jacobian(values, point, experimental_use_pfor=False)
    np.savez(HERE / "keras.npz", z=Z, values=values.numpy(), jacobians=jacobians.numpy())


def from_jax():
    random = np.random.default_rng(0)
    first, step, kernel = (np.float32(random.normal(size=shape) / 2) for shape in [(3, 8), (8, 8), (2, 1, 3, 3)])

    def decoder(z):
        def advance(state, _):
            state = jnp.tanh(state @ step) + state / 2
            return state, state

        x = jnp.swapaxes(jax.lax.scan(advance, z @ first, None, length=4)[1], 0, 1)
        x = jax.nn.softmax(jnp.einsum("bqf,bkf->bqk", x, x)) @ jax.nn.gelu(jnp.cumsum(x, axis=1))
        return jax.lax.conv(x[:, None], kernel, (1, 1), "SAME")

    model = jax2onnx.to_onnx(decoder, [(2, 3)])
    for node in model.graph.node:
        del node.metadata_props[:]
    onnx.save(model, HERE / "jax.onnx")
    jacobians = jax.vmap(jax.jacfwd(lambda row: decoder(row[None])[0]))(Z)
    np.savez(HERE / "jax.npz", z=Z, values=decoder(Z), jacobians=jacobians)


if __name__ == "__main__":
    HERE.mkdir(exist_ok=True)
    from_keras()
    from_jax()
