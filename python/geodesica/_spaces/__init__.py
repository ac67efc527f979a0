"""A decoder's latent space: how it is made, steered, shown and questioned."""
