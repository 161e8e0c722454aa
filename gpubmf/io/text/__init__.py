"""What the text formats share: fields, cells, labels and headers."""
