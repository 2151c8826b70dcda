"""From cells (`raw`) to a Dataset (`build`), and from a table's cells to typed `columns`."""
