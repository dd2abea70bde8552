"""The learned labels: training the model, using it, and scoring it on the history."""
