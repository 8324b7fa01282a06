"""Taking named fields out of running text: by their labels, and with a language model."""
